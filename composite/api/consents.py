"""API views for a student's consent to publication."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.web.serializers import validate_request_data
from composite.serializers.consents import ConsentSerializer
from composite.services.consents import get_consent_assignments, list_student_consents, record_consent


class ConsentListView(APIView):
    @extend_schema(responses=ConsentSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Whether your work in each of your assignments may be published."""
        consents = list_student_consents(get_request_user(request))
        return Response(ConsentSerializer(consents, many=True).data)


class ConsentDetailView(APIView):
    @extend_schema(request=ConsentSerializer, responses=ConsentSerializer)
    def put(self, request: Request, assignment_id: int) -> Response:
        """Grant or withdraw your consent, and choose your credit. No grade depends on it."""
        student = get_request_user(request)
        assignment = get_object_or_404(get_consent_assignments(student), pk=assignment_id)
        validated_data = validate_request_data(ConsentSerializer, request.data)
        consent = record_consent(
            student=student,
            assignment=assignment,
            is_granted=validated_data["is_granted"],
            credit=validated_data["credit"],
            orcid=validated_data["orcid"],
        )
        return Response(ConsentSerializer(consent).data)
