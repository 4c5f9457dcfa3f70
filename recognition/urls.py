"""URLs of the recognition app."""

from django.urls import path

from recognition import api

app_name = "recognition"
urlpatterns = [path("api/v1/text/mentions/", api.MentionSearchView.as_view(), name="api-mentions")]
