"""Serializers of the draft API. Their class names are public, as components of the OpenAPI schema."""

from typing import Any, override

from rest_framework import serializers

from annotations.core.references import MAX_REFERENCE_LENGTH
from annotations.core.validation import (
    MAX_FINDINGS,
    MAX_NOTE_LENGTH,
    MAX_NOTES,
    MAX_QUOTE_LENGTH,
    MAX_REFERENCES_PER_FINDING,
    SEXES,
)
from annotations.models import Annotation, Citation
from common.web.serializers import BoundedListField

MAX_REPORTED_FIELDS = 20
MAX_VALUE_LENGTH = 100


def build_optional_field(help_text: str = "An HPO id.", max_length: int = MAX_VALUE_LENGTH) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=max_length, help_text=help_text)


class StrictSerializer(serializers.Serializer):
    """An unknown field is rejected, because ignoring `"absent": true` would record the opposite."""

    @override
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown_names := data.keys() - self.fields.keys()):
            reported_names = sorted(unknown_names)[:MAX_REPORTED_FIELDS]
            raise serializers.ValidationError({name[:40]: ["There is no such field."] for name in reported_names})
        return super().to_internal_value(data)


class StatementSerializer(StrictSerializer):
    term = serializers.CharField(max_length=MAX_VALUE_LENGTH, help_text="An HPO id.")
    present = serializers.BooleanField(default=True)
    frequency = build_optional_field("A count such as 7/12, a percentage, or a band’s id or name.")
    onset = build_optional_field()
    pace = build_optional_field()
    severity = build_optional_field()
    temporal = build_optional_field()
    spatial = build_optional_field()
    laterality = build_optional_field()
    sex = serializers.ChoiceField(SEXES, required=False, allow_blank=True)
    references = BoundedListField(
        child=serializers.CharField(max_length=MAX_REFERENCE_LENGTH),
        required=False,
        max_length=MAX_REFERENCES_PER_FINDING,
        help_text="Keys, or anything that can be pasted as a reference.",
    )
    quote = build_optional_field("The source’s own words.", MAX_QUOTE_LENGTH)


class ContentSerializer(StrictSerializer):
    findings = BoundedListField(child=StatementSerializer(), max_length=MAX_FINDINGS)
    references = serializers.DictField(
        child=build_optional_field("", MAX_REFERENCE_LENGTH),
        required=False,
        help_text="Each key, and the text that was pasted for it.",
    )
    notes = BoundedListField(
        child=serializers.CharField(max_length=MAX_NOTE_LENGTH),
        required=False,
        max_length=MAX_NOTES,
        help_text="Findings that have no term.",
    )

    def validate_references(self, references: dict[str, str]) -> dict[str, str]:
        """Validate the keys of `references` as text, because `DictField` validates only the values."""
        for key in references:
            serializers.CharField().run_validation(key)
        return references


class SaveSerializer(serializers.Serializer):
    version = serializers.IntegerField(help_text="The version that you read. If it is stale, the status is 409.")
    late_at = serializers.DateTimeField(
        default=None, allow_null=True, help_text="The `late_at` that you read, if the draft has late edits."
    )
    content = ContentSerializer()


class CitationSerializer(serializers.ModelSerializer):
    text = serializers.CharField()
    heading = serializers.CharField(help_text="The title or, if it is unknown, the pasted text or the key.")
    byline = serializers.CharField()
    link = serializers.CharField()

    class Meta:
        model = Citation
        exclude = ["id", "stale_at", "is_queued"]


class HintSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(["contradiction", "redundant", "unscored"])
    term = serializers.CharField()
    other = serializers.CharField()
    message = serializers.CharField()


class ReceiptSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The revision.")
    number = serializers.IntegerField()
    draft_version = serializers.IntegerField()
    created_at = serializers.DateTimeField()


class DraftSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    disease = serializers.CharField()
    release = serializers.CharField()
    is_coursework = serializers.BooleanField()
    version = serializers.IntegerField()
    content = ContentSerializer()
    late_content = ContentSerializer(
        allow_null=True, help_text="The content including the edits that missed the deadline."
    )
    late_at = serializers.DateTimeField(allow_null=True)
    editable_until = serializers.DateTimeField(allow_null=True)
    is_closed = serializers.BooleanField()
    server_time = serializers.DateTimeField()
    terms = serializers.DictField(child=serializers.DictField(), help_text="Each term’s label and organ system.")
    citations = CitationSerializer(many=True)
    hints = HintSerializer(many=True)
    renamed = serializers.DictField(
        required=False, help_text="After a save: the keys assigned to each pasted reference."
    )


class AnnotationSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="disease.name")
    release = serializers.CharField(source="release.version")
    submitted_version = serializers.IntegerField(allow_null=True)

    class Meta:
        model = Annotation
        fields = ["id", "disease", "name", "release", "is_coursework", "version", "submitted_version", "updated_at"]


class NewAnnotationSerializer(serializers.Serializer):
    disease = serializers.CharField(help_text="An id such as OMIM:154700.")
