"""API views that publish, list, withdraw and export composites."""

from typing import override

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import IsExpert, get_request_user
from common.web.serializers import validate_request_data
from composite.api.runs import BaseRunView
from composite.models import Publication
from composite.presentation.exports import build_export_response
from composite.serializers.publications import (
    ClosureSerializer,
    ExportSerializer,
    PublicationSerializer,
    PublicationSummarySerializer,
    PublishSerializer,
    WithdrawSerializer,
)
from composite.services import publications
from composite.services.exports import serialize_publication


class PublishCompositeView(BaseRunView):
    @extend_schema(request=PublishSerializer, responses={201: PublicationSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Publish the composite as reviewed, as its disease’s next version."""
        note = validate_request_data(PublishSerializer, request.data)["note"]
        publication = publications.publish_composite(run=self.run, actor=self.actor, note=note)
        return Response(serialize_publication(publication), status.HTTP_201_CREATED)


class PublicationListView(generics.ListAPIView):
    """Every version of every published composite, except for diseases that are withheld from you."""

    serializer_class = PublicationSummarySerializer

    @override
    def get_queryset(self) -> QuerySet[Publication]:
        return publications.get_visible_publications(get_request_user(self.request)).defer("content")


class PublicationDetailView(APIView):
    @extend_schema(parameters=[ClosureSerializer], responses=PublicationSerializer)
    def get(self, request: Request, disease_id: str, number: int) -> Response:
        """One version, with its provenance and credits."""
        publication = publications.get_publication(get_request_user(request), disease_id, version=number)
        include_implied = validate_request_data(ClosureSerializer, request.query_params)["closure"]
        return Response(serialize_publication(publication, include_implied=include_implied))


class WithdrawPublicationView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(request=WithdrawSerializer, responses={204: None})
    def post(self, request: Request, disease_id: str, number: int) -> Response:
        """Withdraw a version, as its publisher or an administrator."""
        actor = get_request_user(request)
        publication = publications.get_publication(actor, disease_id, version=number)
        reason = validate_request_data(WithdrawSerializer, request.data)["reason"]
        publications.withdraw_publication(publication=publication, actor=actor, reason=reason)
        return Response(status=status.HTTP_204_NO_CONTENT)


class PublicationExportView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(parameters=[ExportSerializer], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """Published composites as a file. Submission files for several diseases come as a zip."""
        return build_export_response(get_request_user(request), request.query_params)
