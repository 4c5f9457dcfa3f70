"""URLs of the term browser, the releases page and their API."""

from django.urls import path

from ontology import api
from ontology.views import releases, terms

app_name = "ontology"
urlpatterns = [
    path("terms/", terms.list_organ_systems, name="browse"),
    path("terms/<str:term_id>/", terms.show_term, name="term"),
    path("releases/", releases.list_releases, name="releases"),
    path("releases/load-hpo/", releases.load_hpo, name="load-hpo"),
    path("releases/load-mondo/", releases.load_mondo, name="load-mondo"),
    path("releases/load-encoder/", releases.load_encoder, name="load-encoder"),
    path("releases/<int:release_id>/use/", releases.select_release, name="use-release"),
    path("releases/<int:release_id>/notices/", releases.show_import_report, name="notices"),
    path("api/v1/terms/", api.TermSearchView.as_view(), name="api-terms"),
    path("api/v1/terms/<str:term_id>/", api.TermDetailView.as_view(), name="api-term"),
    path("api/v1/diseases/", api.DiseaseSearchView.as_view(), name="api-diseases"),
    path("api/v1/releases/", api.ReleaseListView.as_view(), name="api-releases"),
]
