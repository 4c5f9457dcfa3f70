"""API requests and responses for publications and their exports."""

from rest_framework import serializers

from common.web.serializers import BoundedListField
from composite.core.published_terms import EvidenceCode
from composite.models import Publication
from composite.services.exports import FORMAT_LABELS
from ontology.api import NamedSerializer


class PublicationSummarySerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="disease.name")
    publisher = serializers.CharField(source="publisher.name")
    superseded = serializers.BooleanField(source="is_superseded")
    is_withdrawn = serializers.BooleanField()

    class Meta:
        model = Publication
        fields = ["disease", "name", "version", "publisher", "published_at", "superseded", "is_withdrawn"]


class PublishedTermSerializer(NamedSerializer):
    present = serializers.BooleanField()
    frequency = serializers.CharField(allow_null=True)
    onset = serializers.CharField(allow_null=True)
    references = serializers.ListField(child=serializers.CharField())
    evidence = serializers.ChoiceField([code.value for code in EvidenceCode])
    probability = serializers.FloatField(help_text="The model’s, before review.")
    supporters = serializers.IntegerField()
    implied = serializers.BooleanField()


class PublicationSerializer(serializers.Serializer):
    disease = serializers.DictField(child=serializers.CharField())
    version = serializers.IntegerField()
    published_at = serializers.DateTimeField()
    publisher = serializers.CharField()
    note = serializers.CharField()
    withdrawn = serializers.CharField(allow_null=True, help_text="The reason for the withdrawal, or null.")
    terms = PublishedTermSerializer(many=True)
    contributors = serializers.ListField(child=serializers.DictField())
    anonymous_contributors = serializers.IntegerField()
    provenance = serializers.DictField()


class PublishSerializer(serializers.Serializer):
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class WithdrawSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=2000)


class ClosureSerializer(serializers.Serializer):
    closure = serializers.BooleanField(default=False, help_text="List every ancestor too.")


class ExportSerializer(ClosureSerializer):
    kind = serializers.ChoiceField(list(FORMAT_LABELS), default="hpoa")
    disease = BoundedListField(
        child=serializers.CharField(), default=list, max_length=500, help_text="Without any: every published disease."
    )
    version = serializers.IntegerField(min_value=1, default=None, help_text="With one disease.")
