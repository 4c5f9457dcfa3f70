"""The API that creates, reads, saves, submits and deletes a user's annotations."""

from typing import override

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from annotations.api.draft_serializers import (
    AnnotationSerializer,
    DraftSerializer,
    NewAnnotationSerializer,
    ReceiptSerializer,
    SaveSerializer,
)
from annotations.core.content import AnnotationContent
from annotations.models import Annotation
from annotations.services import drafts
from annotations.services.revisions import submit_annotation
from annotations.services.serialization import serialize_draft
from common.web.scheduling import get_arrival_time, interactive_view
from common.web.serializers import validate_request_data
from ontology.services.queries import get_disease


def get_user_annotation(request: Request, annotation_id: int) -> Annotation:
    """Return the annotation with `annotation_id` if the user of `request` is its author, or raise `Http404`."""
    return get_object_or_404(drafts.get_user_annotations(get_request_user(request)), pk=annotation_id)


class AnnotationListView(generics.ListAPIView):
    """Your annotations, coursework included, most recently changed first."""

    serializer_class = AnnotationSerializer

    @override
    def get_queryset(self) -> QuerySet[Annotation]:
        return drafts.list_annotations(get_request_user(self.request)).defer("draft", "late_draft")

    @extend_schema(request=NewAnnotationSerializer, responses={200: DraftSerializer, 201: DraftSerializer})
    def post(self, request: Request) -> Response:
        """Start your annotation of a disease, or reopen it."""
        validated_data = validate_request_data(NewAnnotationSerializer, request.data)
        disease = get_disease(validated_data["disease"])
        annotation, is_created = drafts.get_or_create_annotation(author=get_request_user(request), disease=disease)
        return Response(serialize_draft(annotation), status.HTTP_201_CREATED if is_created else status.HTTP_200_OK)


@interactive_view
class DraftDetailView(APIView):
    @extend_schema(responses=DraftSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Your draft, with hints and the metadata of its references."""
        return Response(serialize_draft(get_user_annotation(request, pk)))

    @extend_schema(request=SaveSerializer, responses=DraftSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the draft. A 409 has the code `StaleDraft` (read it again and merge) or `DraftClosed`.

        A deadline is compared with the time at which the whole request had reached the server.
        """
        annotation = get_user_annotation(request, pk)
        validated_data = validate_request_data(SaveSerializer, request.data)
        # The body has been read by now, so a client cannot gain time by sending it slowly.
        received_at = get_arrival_time(request)
        renamed_references = drafts.edit_draft(
            annotation=annotation,
            content=AnnotationContent.from_json(validated_data["content"]),
            version=validated_data["version"],
            late_at=validated_data["late_at"],
            received_at=received_at,
        )
        return Response(serialize_draft(annotation) | {"renamed": renamed_references})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete an annotation that was never submitted."""
        drafts.discard_annotation(annotation=get_user_annotation(request, pk), actor=get_request_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SubmitAnnotationView(APIView):
    @extend_schema(request=None, responses={201: ReceiptSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Freeze the draft as a revision. If the draft is unchanged, its last revision is returned."""
        revision = submit_annotation(annotation=get_user_annotation(request, pk), actor=get_request_user(request))
        return Response(ReceiptSerializer(revision).data, status.HTTP_201_CREATED)
