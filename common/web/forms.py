"""Render any Django form in the site's style with `{{ form }}`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from common.errors import DomainError, NotFoundError, PermissionDeniedError

WIDGET_CLASSES = {
    "checkbox": "form-check-input",
    "radioselect": "choices",
    "checkboxselectmultiple": "choices",
    "select": "form-select",
    "selectmultiple": "form-select",
}


class StyledField(forms.BoundField):
    def build_widget_attrs(self, attrs: dict[str, Any], widget: forms.Widget | None = None) -> dict[str, Any]:
        attrs = super().build_widget_attrs(attrs, widget)
        style = WIDGET_CLASSES.get(self.widget_type, "form-control")
        classes = [self.field.widget.attrs.get("class", ""), style, "is-invalid" if self.errors else ""]
        return attrs | {"class": " ".join(filter(None, classes))}


class FormRenderer(TemplatesSetting):
    form_template_name = "web/form.html"
    field_template_name = "web/field.html"
    bound_field_class = StyledField


@contextmanager
def catch_form_errors(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Add a `DomainError` from the block to `form`, which is then shown again with the user's input."""
    try:
        yield
    except PermissionDeniedError, NotFoundError:
        raise
    except DomainError as error:
        form.add_error(field, str(error))


def bind_form[Form: forms.BaseForm](request: HttpRequest, form_class: type[Form], **options: Any) -> Form:
    """Return a `form_class`, bound to `request` if that is a POST. An unbound form is never valid."""
    data: tuple[Any, ...] = (request.POST, request.FILES) if request.method == "POST" else ()
    return form_class(*data, **options)


def get_cleaned_data(request: HttpRequest, form_class: type[forms.BaseForm], **options: Any) -> dict[str, Any]:
    """Return the values of a form that has no page to show errors on, or raise them as a `DomainError`."""
    form = bind_form(request, form_class, **options)
    if not form.is_valid():
        field_errors = [f"{field.label}: {error}" for field in form for error in field.errors]
        raise DomainError(" ".join(field_errors) or form.errors.as_text())
    return form.cleaned_data


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.Field):
    """Several uploads, as a list."""

    widget = MultipleFileInput
