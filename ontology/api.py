"""API views for terms, diseases and releases."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from common.errors import NotFoundError
from common.web.scheduling import interactive_view
from common.web.serializers import validate_request_data
from ontology.core.search.index import MAX_QUERY_LENGTH
from ontology.models import Release
from ontology.services.queries import get_release_by_version
from ontology.services.search import find_diseases, find_terms
from ontology.services.serialization import serialize_term


class NamedSerializer(serializers.Serializer):
    id = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]


class TermSerializer(NamedSerializer):
    definition = serializers.CharField()
    synonyms = serializers.ListField(child=serializers.CharField())
    system = serializers.CharField()
    is_phenotype = serializers.BooleanField()
    parents = NamedSerializer(many=True)
    children = NamedSerializer(many=True)
    notice = serializers.CharField(required=False, help_text="Explains why the id was replaced, if it was.")


class TermHitSerializer(TermSerializer):
    matched = serializers.CharField(help_text="The name or synonym that matched.")
    absent = serializers.BooleanField(help_text="The query negates the term, as in “no seizures”.")


class DiseaseHitSerializer(NamedSerializer):
    matched = serializers.CharField()


class QuerySerializer(serializers.Serializer):
    q = serializers.CharField(max_length=MAX_QUERY_LENGTH, allow_blank=True, help_text="Words, or an id.")
    top = serializers.IntegerField(min_value=1, max_value=50, default=10)


class TermQuerySerializer(QuerySerializer):
    release = serializers.CharField(required=False, allow_blank=True, help_text="An HPO version.")


class ReleaseSerializer(serializers.ModelSerializer):
    class Meta:
        model = Release
        fields = ["version", "annotations_version", "checksum", "is_current", "loaded_at"]


@interactive_view
class TermSearchView(APIView):
    @extend_schema(parameters=[TermQuerySerializer], responses=TermHitSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Find terms by name, synonym or id."""
        return self._search_terms(request.query_params)

    @extend_schema(request=TermQuerySerializer, responses=TermHitSerializer(many=True))
    def post(self, request: Request) -> Response:
        """The same search with the query in the body, which keeps a patient’s findings out of proxy logs."""
        return self._search_terms(request.data)

    def _search_terms(self, parameters: Any) -> Response:
        query = validate_request_data(TermQuerySerializer, parameters)
        release = get_release_by_version(query.get("release"))
        hits = find_terms(release, query["q"], query["top"])
        results = [
            serialize_term(release.ontology, hit.id) | {"matched": hit.matched, "absent": hit.absent} for hit in hits
        ]
        return Response(results)


@interactive_view
class TermDetailView(APIView):
    @extend_schema(parameters=[OpenApiParameter("release", str)], responses=TermSerializer)
    def get(self, request: Request, term_id: str) -> Response:
        """A term with its parents and children. Alternative and replaced ids resolve to the current term."""
        ontology = get_release_by_version(request.query_params.get("release")).ontology
        resolution = ontology.resolve_term_id(term_id)
        if resolution.id is None:
            raise NotFoundError(resolution.notice)
        return Response(serialize_term(ontology, resolution.id) | {"notice": resolution.notice})


class DiseaseSearchView(APIView):
    @extend_schema(parameters=[QuerySerializer], responses=DiseaseHitSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Find diseases by name or id."""
        query = validate_request_data(QuerySerializer, request.query_params)
        hits = find_diseases(query["q"], query["top"])
        return Response(DiseaseHitSerializer(hits, many=True).data)


class ReleaseListView(generics.ListAPIView):
    """The HPO releases that are loaded."""

    queryset = Release.objects.order_by("-pk")
    serializer_class = ReleaseSerializer
