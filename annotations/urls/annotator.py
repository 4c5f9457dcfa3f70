"""The pages and API paths of drafts."""

from django.urls import path

from annotations.api import drafts as api
from annotations.api.files import ImportPreviewView
from annotations.views import drafts, release_upgrade

urlpatterns = [
    path("annotations/", drafts.list_annotations, name="list"),
    path("annotations/<int:annotation_id>/", drafts.edit_annotation, name="edit"),
    path("annotations/<int:annotation_id>/submit/", drafts.submit_draft, name="submit"),
    path("annotations/<int:annotation_id>/discard/", drafts.discard_draft, name="discard"),
    path("annotations/<int:annotation_id>/upgrade/", release_upgrade.upgrade_draft, name="upgrade"),
    path("annotations/<int:annotation_id>/draft.<suffix>", drafts.download_draft, name="download"),
    path("api/v1/annotations/", api.AnnotationListView.as_view(), name="api-annotations"),
    path("api/v1/annotations/<int:pk>/", api.DraftDetailView.as_view(), name="api-annotation"),
    path("api/v1/annotations/<int:pk>/submit/", api.SubmitAnnotationView.as_view(), name="api-submit"),
    path("api/v1/annotations/<int:pk>/import/", ImportPreviewView.as_view(), name="api-import"),
]
