"""The API endpoint that finds mentions in a text."""

from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from common.web.serializers import validate_request_data
from ontology.services.queries import get_release_by_version
from recognition.services import get_recogniser, serialize_mentions

MAX_TEXT_LENGTH = 500_000


class TextSerializer(serializers.Serializer):
    text = serializers.CharField(
        max_length=MAX_TEXT_LENGTH,
        allow_blank=True,
        trim_whitespace=False,
        error_messages={"max_length": f"The text is over {MAX_TEXT_LENGTH:,} characters. Send it in parts."},
    )
    nested = serializers.BooleanField(default=False, help_text="Also report terms inside a longer match.")
    release = serializers.CharField(required=False, allow_blank=True, help_text="An HPO version.")


class MentionSerializer(serializers.Serializer):
    start = serializers.IntegerField(help_text="Offsets count Unicode code points.")
    end = serializers.IntegerField()
    id = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    negated = serializers.BooleanField()
    uncertain = serializers.BooleanField()
    experiencer = serializers.ChoiceField(["patient", "family"])
    score = serializers.FloatField(help_text="How likely it is that the words mean this term.")
    sentence_start = serializers.IntegerField()
    sentence_end = serializers.IntegerField()
    text = serializers.CharField()


class MentionsSerializer(serializers.Serializer):
    mentions = MentionSerializer(many=True, help_text="HPO terms.")
    diseases = MentionSerializer(many=True)


@method_decorator([sensitive_post_parameters(), never_cache], name="dispatch")
class MentionSearchView(APIView):
    @extend_schema(request=TextSerializer, responses=MentionsSerializer)
    @sensitive_variables()
    def post(self, request: Request) -> Response:
        """Find HPO terms and diseases in a text. The text is neither stored nor logged."""
        validated_data = validate_request_data(TextSerializer, request.data)
        text = validated_data["text"]
        recogniser = get_recogniser(get_release_by_version(validated_data.get("release")))
        mentions = recogniser.find(text, nested=validated_data["nested"])
        return Response(serialize_mentions(text, mentions))
