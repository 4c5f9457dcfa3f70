"""Validation helpers for the API."""

from typing import Any

from rest_framework.serializers import BaseSerializer, ListField


class BoundedListField(ListField):
    """Rejects a list longer than `max_length` at once. `ListField` would first validate every item."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


def validate_request_data(serializer_class: type[BaseSerializer], request_data: Any, **options: Any) -> Any:
    """Return the validated `request_data`, or raise a `ValidationError` that names each invalid field."""
    serializer = serializer_class(data=request_data, **options)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
