"""API views for extracts, their grants and their access log."""

from typing import Any, override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import AuditEvent
from accounts.services.audit import list_audit_events
from common.web.serializers import validate_request_data
from screening.api import serializers
from screening.api.base import ScreeningListView, ScreeningView
from screening.core.queries import find_codes_by_prefix
from screening.models import Extract, Grant
from screening.services import access, access_log, extracts
from screening.services.access import Role


class ExtractListView(ScreeningListView):
    """The extracts on which you have a grant."""

    serializer_class = serializers.ExtractSerializer

    @override
    def get_queryset(self) -> QuerySet[Extract]:
        return Extract.objects.filter(grants__in=access.list_active_grants(self.user)).order_by("-pk")

    @extend_schema(request=serializers.NewExtractSerializer, responses={202: serializer_class})
    def post(self, request: Request) -> Response:
        """Import an extract, of which you become the owner. Poll it until `is_ready`."""
        validated_data = validate_request_data(serializers.NewExtractSerializer, request.data)
        extract = extracts.import_extract(actor=self.user, **validated_data)
        return Response(self.serialise_result(extract), status.HTTP_202_ACCEPTED)


class ExtractDetailView(ScreeningView):
    serializer_class = serializers.ExtractSerializer

    def get(self, request: Request, pk: int) -> Response:
        """An extract’s contents, or the state of its import."""
        return Response(self.serialise_result(self.get_extract(Role.REVIEWER)))

    def delete(self, request: Request, pk: int) -> Response:
        """Delete an extract with its files and studies."""
        extracts.delete_extract(extract=self.get_extract(Role.OWNER), actor=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class RetryImportView(ScreeningView):
    @extend_schema(request=serializers.ExtractDatesSerializer, responses={202: None})
    def post(self, request: Request, pk: int) -> Response:
        """Retry a failed or cancelled import."""
        extract = self.get_extract(Role.OWNER)
        validated_data = validate_request_data(serializers.ExtractDatesSerializer, request.data)
        extracts.retry_import(extract=extract, actor=self.user, **validated_data)
        return Response(status=status.HTTP_202_ACCEPTED)


class CodeSearchView(ScreeningView):
    serializer_class = serializers.CodeMatchSerializer
    pagination_class = None

    @extend_schema(request=serializers.CodeSearchSerializer, responses=serializer_class(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """The extract’s most frequent codes that start with `search`, or have it in their name."""
        extract = self.get_extract(Role.ANALYST)
        extracts.require_imported(extract)
        validated_data = validate_request_data(serializers.CodeSearchSerializer, request.data)
        codes = find_codes_by_prefix(extract.store, validated_data["search"])
        return Response(self.serialise_result(codes, many=True))


class GrantListView(ScreeningListView):
    """The users who may open an extract. For its owners."""

    serializer_class = serializers.ExtractGrantSerializer

    @override
    def get_queryset(self) -> QuerySet[Grant]:
        return self.get_extract(Role.OWNER).grants.select_related("user").order_by("pk")

    def post(self, request: Request, pk: int) -> Response:
        """Grant an expert access, or change their role."""
        extract = self.get_extract(Role.OWNER)
        validated_data = validate_request_data(self.serializer_class, request.data)
        grant = access.grant_extract_access(extract=extract, actor=self.user, **validated_data)
        return Response(self.serialise_result(grant), status.HTTP_201_CREATED)


class GrantDetailView(ScreeningView):
    serializer_class = serializers.ExtractGrantSerializer

    def delete(self, request: Request, pk: int, user_id: int) -> Response:
        """Revoke a user’s access."""
        access.revoke_extract_access(extract=self.get_extract(Role.OWNER), user_id=user_id, actor=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class AccessLogView(ScreeningListView):
    """Who opened, changed or exported what, newest first. For the extract’s owners."""

    serializer_class = serializers.ExtractEventSerializer

    @override
    def get_queryset(self) -> QuerySet[AuditEvent]:
        return list_audit_events(self.get_extract(Role.OWNER))

    @override
    def paginate_queryset(self, queryset: Any) -> Any:
        events = super().paginate_queryset(queryset) or []
        return access_log.serialise_events(self.get_extract(Role.OWNER), events)
