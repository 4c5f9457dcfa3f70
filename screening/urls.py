"""The URLs of the screening pages and API."""

from django.urls import include, path

from screening.api import extracts as extracts_api
from screening.api import reviews as reviews_api
from screening.api import studies as studies_api
from screening.models import Candidate, Case
from screening.views import charts, extracts, runs, studies

app_name = "screening"

page_patterns = [
    path("", extracts.list_extracts, name="list"),
    path("extracts/<int:pk>/", extracts.show_extract, name="extract"),
    path("extracts/<int:pk>/codes/", extracts.search_codes, name="codes"),
    path("extracts/<int:pk>/retry/", extracts.retry_import, name="retry"),
    path("extracts/<int:pk>/delete/", extracts.delete_extract, name="delete-extract"),
    path("extracts/<int:pk>/access/", extracts.edit_access, name="access"),
    path("extracts/<int:pk>/access/<int:user_id>/revoke/", extracts.revoke_access, name="revoke"),
    path("studies/<int:pk>/", studies.show_cases, name="cases"),
    path("studies/<int:pk>/delete/", studies.delete_study, name="delete-study"),
    path("studies/<int:pk>/filter/", studies.show_filter, name="filter"),
    path("studies/<int:pk>/filter/run/", studies.start_filter, name="run-filter"),
    path("studies/<int:pk>/leaks/", studies.show_leaks, name="leaks"),
    path("studies/<int:pk>/runs/", runs.list_runs, name="runs"),
    path("studies/<int:pk>/lists/", runs.show_candidate_lists, name="lists"),
    path("studies/<int:pk>/summary/", runs.show_summary, name="summary"),
    path("studies/<int:pk>/export/<slug:name>.<slug:suffix>", runs.download_export, name="export"),
    path("runs/<int:pk>/", runs.show_run, name="run"),
    path("runs/<int:pk>/use/", runs.activate_run, name="use-run"),
    path("cases/<int:pk>/", charts.review_case, name="case"),
    path("cases/<int:pk>/timeline/", charts.search_chart, {"model": Case}, name="case-timeline"),
    path("candidates/<int:pk>/", charts.review_candidate, name="candidate"),
    path("candidates/<int:pk>/timeline/", charts.search_chart, {"model": Candidate}, name="candidate-timeline"),
]
timeline_view = reviews_api.TimelineView.as_view()
api_patterns = [
    path("extracts/", extracts_api.ExtractListView.as_view(), name="api-extracts"),
    path("extracts/<int:pk>/", extracts_api.ExtractDetailView.as_view(), name="api-extract"),
    path("extracts/<int:pk>/retry/", extracts_api.RetryImportView.as_view(), name="api-retry"),
    path("extracts/<int:pk>/codes/", extracts_api.CodeSearchView.as_view(), name="api-codes"),
    path("extracts/<int:pk>/grants/", extracts_api.GrantListView.as_view(), name="api-grants"),
    path("extracts/<int:pk>/grants/<int:user_id>/", extracts_api.GrantDetailView.as_view(), name="api-grant"),
    path("extracts/<int:pk>/log/", extracts_api.AccessLogView.as_view(), name="api-log"),
    path("extracts/<int:pk>/studies/", studies_api.StudyListView.as_view(), name="api-studies"),
    path("studies/<int:pk>/", studies_api.StudyDetailView.as_view(), name="api-study"),
    path("studies/<int:pk>/cases/", studies_api.CaseListView.as_view(), name="api-cases"),
    path("studies/<int:pk>/filter/", studies_api.StartFilterView.as_view(), name="api-filter"),
    path("studies/<int:pk>/features/", studies_api.FeatureListView.as_view(), name="api-features"),
    path("studies/<int:pk>/runs/", studies_api.RunListView.as_view(), name="api-runs"),
    path("studies/<int:pk>/candidates/", reviews_api.CandidateListView.as_view(), name="api-candidates"),
    path("studies/<int:pk>/summary/", reviews_api.SummaryView.as_view(), name="api-summary"),
    path("studies/<int:pk>/export/<slug:name>.<slug:suffix>", reviews_api.ExportView.as_view(), name="api-export"),
    path("runs/<int:pk>/", studies_api.RunDetailView.as_view(), name="api-run"),
    path("runs/<int:pk>/check/", studies_api.ReviewRunView.as_view(), name="api-check-run"),
    path("runs/<int:pk>/use/", studies_api.ActivateRunView.as_view(), name="api-use-run"),
    path("cases/<int:pk>/decision/", studies_api.CaseDecisionView.as_view(), name="api-case"),
    path("cases/<int:pk>/timeline/", timeline_view, {"model": Case}, name="api-case-timeline"),
    path("candidates/<int:pk>/review/", reviews_api.ChartReviewView.as_view(), name="api-review"),
    path("candidates/<int:pk>/timeline/", timeline_view, {"model": Candidate}, name="api-candidate-timeline"),
]
urlpatterns = [path("screening/", include(page_patterns)), path("api/v1/screening/", include(api_patterns))]
