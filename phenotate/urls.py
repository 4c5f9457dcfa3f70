"""Each app lists its own pages and its part of /api/v1/."""

from django.contrib import admin
from django.urls import include, path

# Here and not at start-up, as commands and workers have no use for the admin.
admin.autodiscover()

urlpatterns = [
    path("", include("phenotate.site_urls")),
    path("", include("annotations.urls")),
    path("", include("ontology.urls")),
    path("", include("courses.urls")),
    path("", include("composite.urls")),
    path("", include("diagnosis.urls")),
    path("", include("recognition.urls")),
    path("", include("mining.urls")),
    path("", include("screening.urls")),
    path("", include("jobs.urls")),
    path("", include("accounts.urls")),
    path("admin/", admin.site.urls),
]

handler403 = "common.web.errors.handle_forbidden"
handler404 = "common.web.errors.handle_not_found"
handler500 = "common.web.errors.handle_server_error"
