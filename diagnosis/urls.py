"""The page and API routes of the diagnosis app."""

from django.urls import path

from diagnosis.api import cohorts as cohort_api
from diagnosis.api import ranking as ranking_api
from diagnosis.views import clinician, cohorts, composite_impact, evaluations, hierarchies

app_name = "diagnosis"
urlpatterns = [
    path("diagnose/", clinician.show_diagnosis_form, name="diagnose"),
    path("diagnose/results/", clinician.show_ranking, name="results"),
    path("diagnose/export.<slug:suffix>", clinician.export_case, name="export"),
    path("diagnose/cases/", clinician.list_cases, name="cases"),
    path("diagnose/cases/<int:case_id>/", clinician.show_diagnosis_form, name="case"),
    path("diagnose/cases/<int:case_id>/delete/", clinician.delete_case, name="delete-case"),
    path("diagnose/effect/<int:profile_id>/", composite_impact.show_composite_impact, name="publication-effect"),
    path("cohorts/", cohorts.list_cohorts, name="cohorts"),
    path("cohorts/<int:cohort_id>/", cohorts.show_cohort, name="cohort"),
    path("cohorts/<int:cohort_id>/grant/", cohorts.grant_access, name="grant"),
    path("cohorts/<int:cohort_id>/revoke/<int:user_id>/", cohorts.revoke_access, name="revoke"),
    path("cohorts/<int:cohort_id>/delete/", cohorts.delete_cohort, name="delete-cohort"),
    path("cohorts/<int:cohort_id>/evaluate/", evaluations.start_evaluation, name="evaluate"),
    path("cohorts/evaluations/<int:evaluation_id>/", evaluations.show_evaluation, name="evaluation"),
    path(
        "cohorts/evaluations/<int:evaluation_id>/<slug:table_name>.<slug:suffix>",
        evaluations.export_table,
        name="evaluation-table",
    ),
    path(
        "cohorts/evaluations/<int:evaluation_id>/charts/<slug:chart_name>/",
        evaluations.show_chart,
        name="evaluation-chart",
    ),
    path("cohorts/hierarchies/", hierarchies.list_hierarchies, name="hierarchies"),
    path("cohorts/hierarchies/<slug:kind>/remove/", hierarchies.remove_hierarchy, name="remove-hierarchy"),
    path("api/v1/cohorts/", cohort_api.CohortListView.as_view(), name="api-cohorts"),
    path("api/v1/cohorts/<int:pk>/", cohort_api.CohortDetailView.as_view(), name="api-cohort"),
    path("api/v1/cohorts/<int:pk>/grants/", cohort_api.GrantListView.as_view(), name="api-grants"),
    path("api/v1/cohorts/<int:pk>/grants/<int:user_id>/", cohort_api.GrantDetailView.as_view(), name="api-grant"),
    path("api/v1/cohorts/<int:pk>/evaluations/", cohort_api.EvaluationCreateView.as_view(), name="api-evaluations"),
    path("api/v1/cohort-evaluations/<int:pk>/", cohort_api.EvaluationDetailView.as_view(), name="api-evaluation"),
    path("api/v1/diagnose/", ranking_api.DiagnoseView.as_view(), name="api-diagnose"),
    path("api/v1/diagnose/batch/", ranking_api.DiagnoseBatchView.as_view(), name="api-diagnose-batch"),
    path("api/v1/diagnose/patients/", ranking_api.ReadPatientsView.as_view(), name="api-read-patients"),
    path("api/v1/cases/", ranking_api.CaseListView.as_view(), name="api-cases"),
    path("api/v1/cases/<int:pk>/", ranking_api.CaseDetailView.as_view(), name="api-case"),
]
