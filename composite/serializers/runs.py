"""API requests and responses for building, reviewing and evaluating composites."""

from rest_framework import serializers

from common.web.serializers import BoundedListField
from composite.core.methods import Method
from composite.core.profile_relations import RELATIONS
from composite.models import Answer, Run
from composite.services.review import MAX_THRESHOLD, MIN_THRESHOLD
from jobs.api import JobSerializer
from ontology.api import NamedSerializer


class CompositeSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled.")
    release = serializers.CharField(source="release.version")
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Run
        fields = [
            "id",
            "disease",
            "assignments",
            "method",
            "weights",
            "release",
            "consented_only",
            "students",
            "is_simulated",
            "state",
            "job",
            "created_at",
            "built_at",
            "reproduction_error",
        ]


class NewCompositeSerializer(serializers.Serializer):
    disease = serializers.CharField(help_text="The target.")
    assignments = BoundedListField(child=serializers.IntegerField(), min_length=1, max_length=200)
    known = BoundedListField(
        child=serializers.CharField(),
        default=list,
        max_length=200,
        help_text="Known diseases to use. Without any: all for hierarchical, and the paper’s choice for sigmoid.",
    )
    method = serializers.ChoiceField([method.value for method in Method], default=Method.HIERARCHICAL.value)
    consented_only = serializers.BooleanField(
        allow_null=True, default=None, help_text="Without it: true once feedback is released, and a preview before."
    )


class CompositeTermSerializer(NamedSerializer):
    probability = serializers.FloatField(help_text="Given the review’s answers.")
    model_probability = serializers.FloatField()
    included = serializers.BooleanField(source="is_included")
    most_specific = serializers.BooleanField(source="is_most_specific")
    absent = serializers.BooleanField(source="is_absent")
    supporters = serializers.IntegerField(source="support.supporter_count")
    weight = serializers.FloatField(source="support.weight")
    dissenters = serializers.IntegerField(source="support.dissenter_count")
    against_hpoa = serializers.ChoiceField(RELATIONS, source="hpoa_relation")
    frequency = serializers.CharField(source="finding.frequency")
    onset = serializers.CharField(source="finding.onset")
    references = serializers.ListField(child=serializers.CharField(), source="finding.references")
    evidence = serializers.CharField(source="evidence_code")
    verdict = serializers.CharField(source="answer.verdict", allow_null=True)


class ReviewSerializer(serializers.Serializer):
    threshold = serializers.FloatField(source="estimate.threshold")
    expected_f1 = serializers.FloatField()
    notices = serializers.ListField(child=serializers.CharField(), source="result.notices")
    question = CompositeTermSerializer(allow_null=True, help_text="The most informative term to decide next.")
    terms = CompositeTermSerializer(source="list_explicit_terms", many=True, help_text="What a publication would list.")


class ThresholdSerializer(serializers.Serializer):
    threshold = serializers.FloatField(allow_null=True, help_text="Null restores the method’s threshold.")


class TermDetailsSerializer(serializers.Serializer):
    frequency = serializers.CharField(max_length=40, allow_blank=True, default="")
    onset = serializers.CharField(max_length=40, allow_blank=True, default="")
    references = BoundedListField(child=serializers.CharField(), max_length=50, default=list)


class ReviewAnswerSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(Answer.Verdict.choices)
    details = TermDetailsSerializer(required=False, help_text="These replace the students’ values.")


class EvaluationQuerySerializer(serializers.Serializer):
    standard = serializers.CharField(default="", help_text="A key of `standards`. Without it, the first.")
    threshold = serializers.FloatField(min_value=MIN_THRESHOLD, max_value=MAX_THRESHOLD, default=None)


class EvaluationSerializer(serializers.Serializer):
    standards = serializers.DictField(child=serializers.CharField())
    standard = serializers.CharField(allow_null=True)
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True), allow_null=True)
    jaccard_names = serializers.ListField(child=serializers.CharField())
    jaccard = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()))
    subsampling = serializers.ListField(child=serializers.DictField(), help_text="Empty until a POST has computed it.")
