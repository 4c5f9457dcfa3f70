"""The pages and API paths of disease profiles, revisions and standards."""

from django.urls import path

from annotations.api import profiles as api
from annotations.views import diseases, release_changes, standards

urlpatterns = [
    path("diseases/", diseases.list_diseases, name="diseases"),
    path("diseases/<str:disease_id>/", diseases.show_disease, name="disease"),
    path("standards/", standards.list_standards, name="standards"),
    path("standards/<int:standard_id>/", standards.show_standard, name="standard"),
    path("expert-annotations/", standards.list_expert_annotations, name="expert-annotations"),
    path("revisions/<int:revision_id>/", standards.show_revision, name="revision"),
    path("revisions/<int:revision_id>/standard/", standards.create_standard, name="make-standard"),
    path("releases/<int:release_id>/changes/", release_changes.show_release_changes, name="release-changes"),
    path("api/v1/diseases/<str:disease_id>/", api.DiseaseProfileView.as_view(), name="api-disease"),
    path("api/v1/revisions/", api.RevisionListView.as_view(), name="api-revisions"),
    path("api/v1/revisions/<int:pk>/", api.RevisionDetailView.as_view(), name="api-revision"),
    path("api/v1/standards/", api.StandardListView.as_view(), name="api-standards"),
]
