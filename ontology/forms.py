"""A form field for selecting a disease."""

from typing import Any, override

from django import forms

from common.errors import NotFoundError
from ontology.core.identifiers import parse_disease_id
from ontology.models import Disease
from ontology.services.queries import get_disease


class DiseasePicker(forms.TextInput):
    template_name = "ontology/disease_picker.html"

    @override
    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        disease_id = parse_disease_id(getattr(value, "pk", value) or "")
        selected_disease = Disease.objects.filter(pk=disease_id).first() if disease_id else None
        return super().get_context(name, value, attrs) | {"selected_disease": selected_disease}


class DiseaseField(forms.Field):
    """A search box that cleans to a Disease. It also accepts an id that was not selected from the results."""

    widget = DiseasePicker

    @override
    def to_python(self, value: Any) -> Disease | None:
        try:
            return get_disease(value) if value else None
        except NotFoundError as error:
            raise forms.ValidationError(f"{error} Search by name and pick a result.") from error
