"""URLs of the mining app."""

from django.urls import path

from mining.api import runs as runs_api
from mining.api import suggestions as suggestions_api
from mining.views import runs, suggestions

app_name = "mining"
urlpatterns = [
    path("mining/", runs.list_runs, name="list"),
    path("mining/notes/", runs.create_notes_run, name="new-notes"),
    path("mining/literature/", runs.create_literature_run, name="new-literature"),
    path("mining/<int:run_id>/", runs.show_run, name="run"),
    path("mining/<int:run_id>/progress/", runs.show_progress, name="progress"),
    path("mining/<int:run_id>/dates/", runs.set_date_order, name="dates"),
    path("mining/<int:run_id>/resume/", runs.resume_run, name="resume"),
    path("mining/<int:run_id>/delete/", runs.delete_run, name="delete"),
    path("mining/<int:run_id>/offer/", runs.set_offered, name="offer"),
    path("mining/<int:run_id>/pairs.csv", suggestions.export_pairs, name="export"),
    path("mining/diseases/<str:disease_id>/", suggestions.show_suggestions, name="disease"),
    path("mining/diseases/<str:disease_id>/add/", suggestions.add_suggestions, name="add"),
    path("api/v1/mining/notes/", runs_api.StartNotesRunView.as_view(), name="api-notes"),
    path("api/v1/mining/literature/", runs_api.StartLiteratureRunView.as_view(), name="api-literature"),
    path("api/v1/mining/runs/", runs_api.RunListView.as_view(), name="api-runs"),
    path("api/v1/mining/runs/<int:run_id>/", runs_api.RunDetailView.as_view(), name="api-run"),
    path("api/v1/mining/runs/<int:run_id>/dates/", runs_api.RunDateOrderView.as_view(), name="api-dates"),
    path("api/v1/mining/runs/<int:run_id>/resume/", runs_api.ResumeRunView.as_view(), name="api-resume"),
    path("api/v1/mining/runs/<int:run_id>/offer/", runs_api.RunOfferView.as_view(), name="api-offer"),
    path(
        "api/v1/mining/runs/<int:run_id>/diseases/", suggestions_api.RunDocumentListView.as_view(), name="api-documents"
    ),
    path(
        "api/v1/mining/diseases/<str:disease_id>/", suggestions_api.DiseaseSuggestionsView.as_view(), name="api-disease"
    ),
]
