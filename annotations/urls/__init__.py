"""The URLs of the annotations app."""

from annotations.urls import annotator, profiles

app_name = "annotations"
urlpatterns = [*annotator.urlpatterns, *profiles.urlpatterns]
