"""Serializers for ranking requests, which the API and the clinician's page share, and for ranking responses."""

from dataclasses import fields
from typing import Any

from rest_framework import serializers

from common.web.serializers import BoundedListField
from diagnosis.core.collaborative import FUSION_LABELS, NEIGHBOURHOOD_LABELS
from diagnosis.core.explanation import ProfileSource, TermRelation
from diagnosis.core.patients import MAX_FINDINGS, PatientRecord
from diagnosis.services.ranking import METHOD_LABELS, RankingOptions
from ontology.api import NamedSerializer

MAX_RANKED_DISEASES = 100
MAX_NEIGHBOUR_COUNT = 1000
MAX_BATCH_SIZE = 1000


def build_term_list_field(**field_options: Any) -> BoundedListField:
    return BoundedListField(child=serializers.CharField(max_length=200), max_length=MAX_FINDINGS, **field_options)


class PatientSerializer(serializers.Serializer):
    id = serializers.CharField(max_length=200, default="", allow_blank=True)
    observed = build_term_list_field(
        help_text="HPO ids. Unknown and non-phenotype ids are named, and the rest is ranked."
    )
    excluded = build_term_list_field(default=list, help_text="HPO ids that were looked for and not found.")
    sex = serializers.CharField(max_length=20, default="", allow_blank=True, allow_null=True)


class RankingOptionsSerializer(serializers.Serializer):
    method = serializers.ChoiceField(list(METHOD_LABELS), default=RankingOptions.method)
    cohorts = BoundedListField(
        child=serializers.IntegerField(min_value=1, max_value=2**31), max_length=50, default=list
    )
    use_crowd = serializers.BooleanField(default=True, help_text="Whether published composites count.")
    top = serializers.IntegerField(min_value=1, max_value=MAX_RANKED_DISEASES, default=RankingOptions.top)
    fusion = serializers.ChoiceField(list(FUSION_LABELS), default=RankingOptions.fusion)
    neighbourhood = serializers.ChoiceField(list(NEIGHBOURHOOD_LABELS), default=RankingOptions.neighbourhood)
    k = serializers.IntegerField(min_value=1, max_value=MAX_NEIGHBOUR_COUNT, default=None, allow_null=True)
    threshold = serializers.FloatField(min_value=0, max_value=1, default=None, allow_null=True)


class DiagnoseSerializer(RankingOptionsSerializer, PatientSerializer):
    pass


class DiagnoseBatchSerializer(RankingOptionsSerializer):
    patients = BoundedListField(child=PatientSerializer(), max_length=MAX_BATCH_SIZE)


def build_patient_record(validated_data: dict[str, Any]) -> PatientRecord:
    return PatientRecord(
        id=validated_data["id"],
        observed=tuple(validated_data["observed"]),
        excluded=tuple(validated_data["excluded"]),
        sex=validated_data["sex"] or "",
    )


def build_ranking_options(validated_data: dict[str, Any]) -> RankingOptions:
    return RankingOptions(**{field.name: validated_data[field.name] for field in fields(RankingOptions)})


class FindingMatchSerializer(NamedSerializer):
    relation = serializers.ChoiceField(
        [relation.value for relation in TermRelation], help_text="The relation of the profile’s term to the finding."
    )
    closeness = serializers.FloatField(help_text="The fraction of the finding’s information that they have in common.")
    profile_term = NamedSerializer()
    sources = serializers.ListField(child=serializers.ChoiceField([source.value for source in ProfileSource]))


class EquivalentDiseasesSerializer(serializers.Serializer):
    ids = serializers.ListField(child=serializers.CharField())
    name = serializers.CharField()


class RankedDiseaseSerializer(EquivalentDiseasesSerializer):
    score = serializers.FloatField()
    probability = serializers.FloatField(required=False, help_text="From `likelihood`. It is often too confident.")
    crowd = serializers.BooleanField(help_text="A published composite is part of the profile.")


class ExplainedDiseaseSerializer(RankedDiseaseSerializer):
    sources = serializers.ListField(child=serializers.ChoiceField([source.value for source in ProfileSource]))
    matches = FindingMatchSerializer(many=True)
    unexplained = NamedSerializer(many=True)
    against = FindingMatchSerializer(many=True, help_text="Excluded findings that the disease has.")


class SimilarPatientSerializer(serializers.Serializer):
    id = serializers.CharField()
    cohort = serializers.CharField()
    similarity = serializers.FloatField()
    diagnoses = EquivalentDiseasesSerializer(many=True)
    shared = NamedSerializer(many=True)


class NextFindingSerializer(NamedSerializer):
    bits = serializers.FloatField(help_text="The expected information gain about the top five diseases.")
    chances = serializers.ListField(
        child=serializers.FloatField(), help_text="Its frequency in each of the top five diseases."
    )


class DiseaseRankingSerializer(serializers.Serializer):
    id = serializers.CharField()
    diseases: Any = RankedDiseaseSerializer(many=True)
    ignored = serializers.ListField(child=serializers.CharField())
    notices = serializers.ListField(child=serializers.CharField())
    poor_fit = serializers.BooleanField(allow_null=True, help_text="Nothing fits well. Only `likelihood` can tell.")


class ExplainedRankingSerializer(DiseaseRankingSerializer):
    diseases = ExplainedDiseaseSerializer(many=True)
    observed = NamedSerializer(many=True)
    excluded = NamedSerializer(many=True)
    similar_patients = SimilarPatientSerializer(many=True)
    next_findings = NextFindingSerializer(many=True)
    release = serializers.CharField()
    mined_literature = serializers.ListField(child=serializers.CharField())
    disclaimer = serializers.CharField()
