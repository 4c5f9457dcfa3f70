"""The API representation of a student's consent."""

from rest_framework import serializers

from composite.models import Consent


class ConsentSerializer(serializers.Serializer):
    assignment = serializers.IntegerField(source="assignment_id", read_only=True)
    given = serializers.BooleanField(source="is_granted")
    credit = serializers.ChoiceField(Consent.Credit.choices, default=Consent.Credit.ANONYMOUS.value)
    orcid = serializers.CharField(max_length=60, allow_blank=True, default="")
