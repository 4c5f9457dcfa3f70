"""The API of disease profiles, submitted revisions and standards."""

from typing import Any, override

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import IsExpert, get_request_user
from annotations.models import Finding, Revision, Standard
from annotations.services import standards
from annotations.services.profiles import get_profile
from common.web.serializers import validate_request_data
from ontology.api import NamedSerializer
from ontology.services.queries import get_current_release, get_disease


class AbsentSerializer(NamedSerializer):
    source = serializers.ChoiceField(["hpoa", "crowd"])  # type: ignore[assignment]


class PresentSerializer(AbsentSerializer):
    frequency = serializers.FloatField(allow_null=True)


class ProfileSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    release = serializers.CharField()
    present = PresentSerializer(many=True)
    absent = AbsentSerializer(many=True)


class SubmittedFindingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Finding
        exclude = ["id", "revision"]


class RevisionSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="annotation.author.name", allow_null=True)
    release = serializers.CharField(source="release.version")
    findings = SubmittedFindingSerializer(many=True)

    class Meta:
        model = Revision
        fields = [
            "id",
            "annotation",
            "number",
            "author",
            "disease",
            "release",
            "created_at",
            "findings",
            "notes",
        ]


class StandardSerializer(serializers.ModelSerializer):
    release = serializers.CharField(source="revision.release.version")
    findings = SubmittedFindingSerializer(many=True, source="revision.findings")

    class Meta:
        model = Standard
        fields = ["id", "name", "disease", "origin", "is_private", "release", "created_at", "findings"]


class NewStandardSerializer(serializers.Serializer):
    disease = serializers.CharField(required=False, help_text="To use HPOA’s profile of this disease.")
    revision = serializers.IntegerField(required=False, help_text="To use your own submitted revision.")
    name = serializers.CharField(max_length=standards.MAX_NAME_LENGTH, default="")
    is_private = serializers.BooleanField(default=True)

    @override
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"disease", "revision"}) != 1:
            raise serializers.ValidationError("Give either a disease or a revision.")
        return attrs


class DiseaseProfileView(APIView):
    @extend_schema(responses=ProfileSerializer)
    def get(self, request: Request, disease_id: str) -> Response:
        """A disease’s phenotypes from HPOA and its published composite. 403 while it is withheld."""
        profile = get_profile(get_disease(disease_id), get_current_release(), viewer=get_request_user(request))
        return Response(profile.to_json())


class RevisionListView(generics.ListAPIView):
    """Your submitted revisions and, for an expert, those of other experts."""

    serializer_class = RevisionSerializer

    @override
    def get_queryset(self) -> QuerySet[Revision]:
        revisions = standards.get_visible_revisions(get_request_user(self.request))
        return revisions.prefetch_related("findings").order_by("-pk")


class RevisionDetailView(generics.RetrieveAPIView):
    """One submitted revision."""

    serializer_class = RevisionSerializer

    @override
    def get_queryset(self) -> QuerySet[Revision]:
        return standards.get_visible_revisions(get_request_user(self.request))


class StandardListView(generics.ListAPIView):
    """Your standards and shared ones."""

    permission_classes = [IsExpert]
    serializer_class = StandardSerializer

    @override
    def get_queryset(self) -> QuerySet[Standard]:
        visible_standards = standards.get_visible_standards(get_request_user(self.request))
        return visible_standards.prefetch_related("revision__findings").order_by("-pk")

    @extend_schema(request=NewStandardSerializer, responses={201: StandardSerializer})
    def post(self, request: Request) -> Response:
        """Create a standard from HPOA or from your own annotation."""
        validated_data = validate_request_data(NewStandardSerializer, request.data)
        actor = get_request_user(request)
        if "disease" in validated_data:
            standard = standards.get_or_create_hpoa_standard(
                disease=get_disease(validated_data["disease"]), release=get_current_release(), actor=actor
            )
        else:
            revision = get_object_or_404(standards.get_visible_revisions(actor), pk=validated_data["revision"])
            standard = standards.create_standard_from_revision(
                revision=revision, actor=actor, name=validated_data["name"], is_private=validated_data["is_private"]
            )
        return Response(StandardSerializer(standard).data, status.HTTP_201_CREATED)
