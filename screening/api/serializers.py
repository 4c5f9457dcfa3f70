"""Serializers of the screening API. Class names are public schema components, and must be unique across apps."""

from typing import Any, override

from rest_framework import serializers

from accounts.services.grants import list_eligible_grantees
from common.files.large.dates import DATE_ORDER_FORMATS
from common.files.large.files import MAX_FILES
from common.web.serializers import BoundedListField
from jobs.api import JobSerializer
from ontology.services.queries import get_disease
from screening.core.analysis import MAX_EXAMINED_FEATURES
from screening.core.outcomes import ALL_CATEGORIES, LIST_LABELS
from screening.core.searches import MAX_SEARCHES
from screening.core.study import DEFAULT_LIST_SIZE, DEFAULT_METHOD, ENCODING_CHOICES, METHODS
from screening.forms import MAX_PAGE_NUMBER, MAX_PREVALENCE_DENOMINATOR
from screening.models import Case, ChartReview, Extract, Feature, Grant, Run, Study


class ExtractDatesSerializer(serializers.Serializer):
    dates = serializers.ChoiceField(["", *DATE_ORDER_FORMATS], default="", help_text="How to read 03/04/2020.")


class NewExtractSerializer(ExtractDatesSerializer):
    name = serializers.CharField(max_length=200)
    files = BoundedListField(
        child=serializers.FileField(), max_length=MAX_FILES, default=list, help_text="As multipart form data."
    )
    path = serializers.CharField(max_length=1000, default="", help_text="Or a path inside an allowed directory.")


class ExtractSerializer(serializers.ModelSerializer):
    problem = serializers.CharField(
        source="error_message", required=False, allow_blank=True, help_text="Why the import failed."
    )
    job = JobSerializer(
        source="blocking_job", allow_null=True, help_text="The import’s failed or cancelled job, or else its next job."
    )
    contents = serializers.SerializerMethodField(help_text="Layout, patients, fields and notices, once it is ready.")

    class Meta:
        model = Extract
        fields = ["id", "name", "is_ready", "problem", "job", "contents", "created_at"]

    def get_contents(self, extract: Extract) -> dict | None:
        return extract.store.manifest.to_json() if extract.is_ready else None


class GranteeField(serializers.SlugRelatedField):
    @override
    def to_internal_value(self, data: Any) -> Any:
        # Validation precedes the query, because PostgreSQL rejects a parameter that contains a null character.
        email = serializers.EmailField().run_validation(data)
        return super().to_internal_value(email)


class ExtractGrantSerializer(serializers.ModelSerializer):
    user = GranteeField(slug_field="email", queryset=list_eligible_grantees(), help_text="An expert.")
    user_id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(source="user.name", read_only=True)

    class Meta:
        model = Grant
        fields = ["user", "user_id", "name", "role"]


class ExtractEventSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    action = serializers.CharField()
    patient_id = serializers.CharField()
    details = serializers.DictField()


class CodeSearchSerializer(serializers.Serializer):
    search = serializers.CharField(max_length=100)


class CodeMatchSerializer(serializers.Serializer):
    field = serializers.CharField()
    code = serializers.CharField()
    source = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    name = serializers.CharField()
    records = serializers.IntegerField(source="record_count")


def _build_search_list_field(help_text: str) -> BoundedListField:
    return BoundedListField(child=serializers.CharField(), max_length=MAX_SEARCHES, required=False, help_text=help_text)


class StudySerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=200, required=False)
    disease = serializers.CharField(
        source="disease_id", required=False, allow_null=True, help_text="The id of the disease whose profile to use."
    )
    definition = _build_search_list_field("Codes and searches that mark a known case, such as E80.21 or note: porph*.")
    mentions = _build_search_list_field("The disease’s names and related codes. By default, derived from its name.")
    tests = _build_search_list_field("The disease’s specific tests.")
    one_in = serializers.IntegerField(
        source="prevalence_denominator",
        min_value=1,
        max_value=MAX_PREVALENCE_DENOMINATOR,
        required=False,
        help_text="The prevalence is 1 / one_in.",
    )
    is_filtered = serializers.BooleanField(read_only=True, help_text="The filter has run since the cases changed.")
    job = JobSerializer(read_only=True, allow_null=True, help_text="The latest filter job.")

    class Meta:
        model = Study
        read_only_fields = ["id", "extract", "run", "created_at"]
        fields = [
            *read_only_fields,
            "name",
            "disease",
            "definition",
            "mentions",
            "tests",
            "confirmed_only",
            "one_in",
            "is_filtered",
            "job",
        ]

    @override
    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if "disease_id" in values:
            raw_id = values.pop("disease_id")
            values["disease"] = get_disease(raw_id) if raw_id else None
        return values


class KnownCaseSerializer(serializers.ModelSerializer):
    decision = serializers.ChoiceField(Case.Decision.choices)

    class Meta:
        model = Case
        read_only_fields = ["id", "patient_id", "diagnosed", "records"]
        fields = [*read_only_fields, "decision", "note"]


class StudyFeatureSerializer(serializers.ModelSerializer):
    is_left_out = serializers.BooleanField(source="is_excluded")

    class Meta:
        model = Feature
        exclude = ["id", "study", "decided_by"]


def _build_feature_indices_field(help_text: str) -> BoundedListField:
    return BoundedListField(
        child=serializers.IntegerField(), max_length=MAX_EXAMINED_FEATURES, default=list, help_text=help_text
    )


class LeaksSerializer(serializers.Serializer):
    leaks = _build_feature_indices_field("The `number` of each feature to exclude.")


class LeakDecisionsSerializer(LeaksSerializer):
    keep = _build_feature_indices_field("The `number` of each feature to use.")

    @override
    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if conflicting_indices := set(values["leaks"]) & set(values["keep"]):
            raise serializers.ValidationError(f"Feature {min(conflicting_indices)} is in both lists.")
        return values


class ScreeningOptionsSerializer(serializers.Serializer):
    method = serializers.ChoiceField(METHODS, default=DEFAULT_METHOD)
    encoding = serializers.ChoiceField(ENCODING_CHOICES, default="log", help_text="Of counts, for svm.")
    gamma = serializers.FloatField(
        default=None, allow_null=True, help_text="For svm. If null, a grid search selects it."
    )
    list_size = serializers.IntegerField(default=DEFAULT_LIST_SIZE)


class ScreeningRunSerializer(serializers.ModelSerializer):
    options = ScreeningOptionsSerializer()
    job = JobSerializer(allow_null=True)
    is_outdated = serializers.BooleanField(help_text="Cases or leaks have changed since training.")
    checked_by = serializers.CharField(allow_null=True, help_text="The user who confirmed that no feature is a leak.")

    class Meta:
        model = Run
        fields = ["id", "study", "options", "job", "results", "is_outdated", "checked_by", "created_at"]


class ScreeningRunDetailSerializer(ScreeningRunSerializer):
    class Meta(ScreeningRunSerializer.Meta):
        fields = [*ScreeningRunSerializer.Meta.fields, "features"]


class ChartReviewSerializer(serializers.ModelSerializer):
    category = serializers.ChoiceField(sorted(ALL_CATEGORIES))

    class Meta:
        model = ChartReview
        read_only_fields = ["blind"]
        fields = ["category", "explanation", "mention_reason", "notes", "blind"]


class ListedPatientSerializer(serializers.Serializer):
    """A blind reviewer gets no rank, score or reasons. The review's fields appear once there is one."""

    id = serializers.IntegerField()
    patient_id = serializers.CharField()
    group = serializers.ChoiceField(list(LIST_LABELS))
    sex = serializers.CharField()
    age = serializers.IntegerField(allow_null=True)
    deceased = serializers.BooleanField()
    rank = serializers.IntegerField(required=False)
    score = serializers.FloatField(required=False)
    reasons = serializers.ListField(child=serializers.DictField(), required=False)
    category = serializers.CharField(required=False)
    explanation = serializers.CharField(required=False)
    mention_reason = serializers.CharField(required=False)
    notes = serializers.CharField(required=False)
    reviewer = serializers.CharField(required=False)
    blind = serializers.BooleanField(required=False)


class ChartSearchSerializer(serializers.Serializer):
    search = _build_search_list_field("Only records that match one of these.")
    field = serializers.CharField(max_length=200, default="")
    page = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_NUMBER, default=1)


class ChartEntrySerializer(serializers.Serializer):
    date = serializers.DateField(allow_null=True)
    field = serializers.CharField()
    code = serializers.CharField()
    name = serializers.CharField()
    text = serializers.CharField(help_text="A note, or a coded record’s result.")


class TimelineSerializer(serializers.Serializer):
    entries = ChartEntrySerializer(many=True, source="records")
    matches = serializers.IntegerField(source="match_count")
    has_more = serializers.BooleanField()


class SummaryTableSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    header = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(child=serializers.ListField())
    note = serializers.CharField()
