"""The API that previews the import of an annotation file."""

from typing import Any, override

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.api.draft_serializers import ContentSerializer, StatementSerializer
from annotations.api.drafts import get_user_annotation
from annotations.core.importer.reader import MAX_FILE_BYTES
from annotations.services.files import preview_import
from common.files.input_files import InputFile
from common.web.serializers import validate_request_data


class AnnotationFileSerializer(serializers.Serializer):
    file = serializers.FileField(required=False, allow_empty_file=True, help_text="A table, a list or an HPO file.")
    text = serializers.CharField(required=False, trim_whitespace=False, help_text="The content of such a file.")

    @override
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError("Give either a file or text.")
        return attrs


class ImportRemarkSerializer(serializers.Serializer):
    line = serializers.IntegerField()
    text = serializers.CharField()
    message = serializers.CharField()
    is_skipped = serializers.BooleanField(help_text="False if the row was read, with the change that is described.")
    suggestions = StatementSerializer(many=True)


class ImportPreviewSerializer(serializers.Serializer):
    content = ContentSerializer()
    terms = serializers.DictField(child=serializers.DictField())
    remarks = ImportRemarkSerializer(many=True)
    notices = serializers.ListField(child=serializers.CharField())


class ImportPreviewView(APIView):
    @extend_schema(request=AnnotationFileSerializer, responses=ImportPreviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Read an annotation from a file. Nothing is saved: check `remarks`, then PUT `content` to the draft."""
        annotation = get_user_annotation(request, pk)
        validated_data = validate_request_data(AnnotationFileSerializer, request.data)
        if "file" in validated_data:
            source = InputFile.from_file(validated_data["file"], max_bytes=MAX_FILE_BYTES)
        else:
            # The byte order mark declares the encoding, so that it need not be detected.
            source = InputFile("The pasted text", validated_data["text"].encode("utf-8-sig"))
        return Response(preview_import(source, annotation))
