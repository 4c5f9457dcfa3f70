"""The URL patterns of the `courses` namespace."""

from courses.urls import api, pages

app_name = "courses"
urlpatterns = [*pages.urlpatterns, *api.urlpatterns]
