"""The API endpoint that reports a job's state."""

from django.db.models import QuerySet
from rest_framework import generics, serializers

from accounts.services.access import get_request_user
from jobs.models import Job


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "title", "state", "progress", "message", "error", "created_at", "finished_at"]


class JobDetailView(generics.RetrieveAPIView):
    """The state of a background job that you started."""

    serializer_class = JobSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return Job.objects.filter_visible_to(get_request_user(self.request))
