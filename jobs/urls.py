from django.urls import path

from jobs import api, views

app_name = "jobs"
urlpatterns = [
    path("jobs/", views.list_jobs, name="list"),
    path("jobs/progress/<ticket>/", views.show_progress, name="progress"),
    path("jobs/<int:job_id>/cancel/", views.cancel_job_view, name="cancel"),
    path("jobs/<int:job_id>/retry/", views.retry_job_view, name="retry"),
    path("api/v1/jobs/<int:pk>/", api.JobDetailView.as_view(), name="api-job"),
]
