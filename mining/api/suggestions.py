"""API endpoints for mined pairs and suggestions."""

from typing import Any, override

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.services.access import IsExpert, get_request_user
from common.web.serializers import validate_request_data
from mining.api.runs import ExpertAPIView
from mining.api.serializers import AcceptedTermsSerializer, MinedDocumentSerializer, MinedSuggestionSerializer
from mining.models import Run
from mining.services.pairs import get_visible_pairs, iter_disease_documents
from mining.services.suggestions import accept_suggestions, list_suggestions
from ontology.services.queries import get_disease


class RunDocumentListView(generics.ListAPIView):
    """A literature run’s pairs as one document for each disease, without the diseases that are withheld from you."""

    permission_classes = [IsExpert]
    serializer_class = MinedDocumentSerializer

    @override
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        viewer = get_request_user(request)
        run = get_object_or_404(Run.objects.filter_visible_to(viewer), pk=kwargs["run_id"])
        disease_ids = get_visible_pairs(run, viewer).order_by("disease").values_list("disease", flat=True).distinct()
        page_ids = self.paginate_queryset(disease_ids) or []
        return self.get_paginated_response(list(iter_disease_documents(run, viewer, page_ids)))


class DiseaseSuggestionsView(ExpertAPIView):
    @extend_schema(responses=MinedSuggestionSerializer(many=True))
    def get(self, request: Request, disease_id: str) -> Response:
        """What all mined literature suggests for a disease, with evidence. 403 while it is withheld."""
        suggestions = list_suggestions(get_disease(disease_id), get_request_user(request))
        return Response(MinedSuggestionSerializer(suggestions, many=True).data)

    @extend_schema(request=AcceptedTermsSerializer, responses=AcceptedTermsSerializer)
    def post(self, request: Request, disease_id: str) -> Response:
        """Add suggested terms, with their references and a quotation, to your own draft of the disease."""
        disease = get_disease(disease_id)
        term_ids = set(validate_request_data(AcceptedTermsSerializer, request.data)["terms"])
        annotation, added_count = accept_suggestions(
            disease=disease, term_ids=term_ids, actor=get_request_user(request)
        )
        return Response({"annotation": annotation.pk, "added": added_count})
