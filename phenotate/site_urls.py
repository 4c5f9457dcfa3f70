from django.urls import path

from phenotate.views import health, pages, personal_data

app_name = "site"
urlpatterns = [
    path("", pages.show_home, name="home"),
    path("credits/", pages.show_credits, name="credits"),
    path("account/data/", personal_data.download_personal_data, name="my-data"),
    path("account/delete/", personal_data.confirm_account_deletion, name="delete-account"),
    path("healthz", health.check_liveness, name="health"),
    path("readyz", health.check_readiness, name="readiness"),
    path("api/v1/docs/", pages.show_api_docs, name="api-docs"),
    path("api/v1/schema/", pages.show_api_schema, name="api-schema"),
]
