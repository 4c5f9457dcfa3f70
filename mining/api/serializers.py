"""Serializers of the mining API. Their class names are public schema components."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotations.core.validation import MAX_FINDINGS
from common.files.large.files import MAX_FILES
from common.web.serializers import BoundedListField
from mining.core.literature.hpoa_relation import HpoaRelation
from mining.core.literature.pairs import EvidenceBasis
from mining.core.notes.options import MAX_MONTHS, NoteMiningOptions
from mining.core.notes.sections import DEFAULT_SECTIONS
from mining.models import Run
from mining.services import literature, runs
from mining.services.inputs import MAX_RARITY_OVERRIDES
from mining.services.progress import compute_run_progress


class OptionalBooleanField(serializers.BooleanField):
    """A boolean that has its default when a multipart request omits it. DRF would treat it as an unticked checkbox."""

    default_empty_html = serializers.empty


def _build_disease_ids_field(help_text: str) -> BoundedListField:
    return BoundedListField(
        child=serializers.CharField(), max_length=MAX_RARITY_OVERRIDES, default=list, help_text=help_text
    )


class NewMiningRunSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    files = BoundedListField(child=serializers.FileField(), max_length=MAX_FILES, default=list)
    path = serializers.CharField(
        max_length=1000, default="", help_text="Instead of files: one in an allowed directory."
    )
    rare = _build_disease_ids_field("Diseases to count as rare.")
    common = _build_disease_ids_field("Diseases not to count.")


class NewNotesRunSerializer(NewMiningRunSerializer):
    sections = serializers.CharField(max_length=2000, default=", ".join(DEFAULT_SECTIONS), help_text="Or “all”.")
    untitled = OptionalBooleanField(
        default=NoteMiningOptions.untitled, help_text="Read a note that has none of them, up to its first heading."
    )
    months = serializers.IntegerField(min_value=1, max_value=MAX_MONTHS, default=NoteMiningOptions.months)
    same_day = OptionalBooleanField(
        default=NoteMiningOptions.same_day, help_text="Include the day of the first mention."
    )
    min_patients = serializers.IntegerField(min_value=1, default=NoteMiningOptions.min_patients)
    dates = serializers.ChoiceField(list(runs.DATE_ORDERS), required=False)


class NewLiteratureRunSerializer(NewMiningRunSerializer):
    min_articles = serializers.IntegerField(min_value=1, default=1)
    umls_licence = OptionalBooleanField(default=False, help_text="Confirms that you may use SemMedDB.")


class MiningDatesSerializer(serializers.Serializer):
    dates = serializers.ChoiceField(list(runs.DATE_ORDERS))


class MiningOfferSerializer(serializers.Serializer):
    offered = serializers.BooleanField()


class MiningProgressSerializer(serializers.Serializer):
    share = serializers.FloatField(source="fraction")
    message = serializers.CharField()
    shards = serializers.IntegerField(source="shard_count")
    finished_shards = serializers.IntegerField(source="finished_shard_count")
    stopped = serializers.BooleanField(
        source="is_stopped", help_text="A job failed or was cancelled, and the run can be resumed."
    )


class ListedMiningRunSerializer(serializers.ModelSerializer):
    release = serializers.CharField(source="release.version")

    class Meta:
        model = Run
        fields = ["id", "kind", "name", "stage", "release", "cohort", "created_at", "finished_at"]


class MiningRunSerializer(ListedMiningRunSerializer):
    progress = serializers.SerializerMethodField()
    offered = serializers.SerializerMethodField(help_text="Whether the fusion strategies use its pairs.")

    class Meta(ListedMiningRunSerializer.Meta):
        fields = [*ListedMiningRunSerializer.Meta.fields, "options", "progress", "problem", "report", "offered"]
        extra_kwargs = {"problem": {"source": "error_message"}}

    @extend_schema_field(MiningProgressSerializer)
    def get_progress(self, run: Run) -> Any:
        return MiningProgressSerializer(compute_run_progress(run)).data

    def get_offered(self, run: Run) -> bool:
        return literature.is_offered(run)


class MinedEvidenceSerializer(serializers.Serializer):
    pmid = serializers.IntegerField()
    year = serializers.CharField()
    title = serializers.CharField()
    basis = serializers.ChoiceField([basis.value for basis in EvidenceBasis])
    quote = serializers.CharField()


class MinedTermSerializer(serializers.Serializer):
    id = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    pmids = serializers.ListField(child=serializers.IntegerField())
    evidence = MinedEvidenceSerializer(many=True)


class DocumentTermSerializer(MinedTermSerializer):
    is_new = serializers.BooleanField()


class MinedDocumentSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    terms = DocumentTermSerializer(many=True)


class MinedSuggestionSerializer(MinedTermSerializer):
    standing = serializers.ChoiceField(
        [relation.value for relation in HpoaRelation], source="hpoa_relation", help_text="Against HPOA."
    )
    sources = serializers.ListField(child=serializers.CharField())


class AcceptedTermsSerializer(serializers.Serializer):
    terms = BoundedListField(child=serializers.CharField(), max_length=MAX_FINDINGS, write_only=True)
    annotation = serializers.IntegerField(read_only=True)
    added = serializers.IntegerField(read_only=True)
