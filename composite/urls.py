"""Page and API routes for composites, publications and consent."""

from django.urls import path

from composite.api import consents as consents_api
from composite.api import publications as publications_api
from composite.api import runs as runs_api
from composite.views import consents, evaluation, publications, review, runs, weights

RUN_PATH = "composites/<int:run_id>"
PUBLICATION_PATH = "publications/<str:disease_id>/<int:version>"
# DRF reserves the keyword `version` for API versioning.
API_PUBLICATION_PATH = "api/v1/publications/<str:disease_id>/<int:number>"

app_name = "composite"
urlpatterns = [
    path("composites/", runs.list_runs, name="list"),
    path("composites/new/<str:disease_id>/", runs.create_run, name="new"),
    path("composites/model/", weights.edit_model_weights, name="model"),
    path(f"{RUN_PATH}/", runs.show_run, name="run"),
    path(f"{RUN_PATH}/review/", review.show_queue, name="review"),
    path(f"{RUN_PATH}/terms/<str:term_id>/", review.edit_term, name="term"),
    path(f"{RUN_PATH}/evaluation/", evaluation.show_evaluation, name="evaluation"),
    path(f"{RUN_PATH}/threshold/", evaluation.save_threshold, name="threshold"),
    path(f"{RUN_PATH}/subsample/", evaluation.request_subsampling, name="subsample"),
    path(f"{RUN_PATH}/record/", runs.show_provenance, name="provenance"),
    path(f"{RUN_PATH}/inputs/", runs.download_inputs, name="inputs"),
    path(f"{RUN_PATH}/reproduce/", runs.request_reproduction, name="reproduce"),
    path(f"{RUN_PATH}/rebuild/", runs.request_rebuild, name="rebuild"),
    path(f"{RUN_PATH}/publish/", publications.create_publication, name="publish"),
    path("publications/", publications.list_publications, name="publications"),
    path("publications/export/", publications.download_export, name="export"),
    path(f"{PUBLICATION_PATH}/", publications.show_publication, name="publication"),
    path(f"{PUBLICATION_PATH}/against/<int:other>/", publications.show_comparison, name="compare"),
    path(f"{PUBLICATION_PATH}/withdraw/", publications.create_withdrawal, name="withdraw"),
    path("consent/", consents.list_consents, name="consents"),
    path("consent/<int:assignment_id>/", consents.edit_consent, name="consent"),
    path("api/v1/composites/", runs_api.CompositeListView.as_view(), name="api-composites"),
    path(f"api/v1/{RUN_PATH}/", runs_api.CompositeDetailView.as_view(), name="api-composite"),
    path(f"api/v1/{RUN_PATH}/review/", runs_api.CompositeReviewView.as_view(), name="api-review"),
    path(f"api/v1/{RUN_PATH}/terms/", runs_api.CompositeTermListView.as_view(), name="api-terms"),
    path(f"api/v1/{RUN_PATH}/answers/<str:term_id>/", runs_api.CompositeAnswerView.as_view(), name="api-answer"),
    path(f"api/v1/{RUN_PATH}/evaluation/", runs_api.CompositeEvaluationView.as_view(), name="api-evaluation"),
    path(f"api/v1/{RUN_PATH}/reproduce/", runs_api.CompositeReproductionView.as_view(), name="api-reproduce"),
    path(f"api/v1/{RUN_PATH}/publish/", publications_api.PublishCompositeView.as_view(), name="api-publish"),
    path("api/v1/publications/", publications_api.PublicationListView.as_view(), name="api-publications"),
    path("api/v1/publications/export/", publications_api.PublicationExportView.as_view(), name="api-export"),
    path(f"{API_PUBLICATION_PATH}/", publications_api.PublicationDetailView.as_view(), name="api-publication"),
    path(f"{API_PUBLICATION_PATH}/withdraw/", publications_api.WithdrawPublicationView.as_view(), name="api-withdraw"),
    path("api/v1/consents/", consents_api.ConsentListView.as_view(), name="api-consents"),
    path("api/v1/consents/<int:assignment_id>/", consents_api.ConsentDetailView.as_view(), name="api-consent"),
]
