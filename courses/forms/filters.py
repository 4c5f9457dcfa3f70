"""The query parameters that filter lists of students and submissions."""

from dataclasses import dataclass

from django import forms
from django.http import QueryDict

from courses.services.grading import reviews

MAX_ID = 2**62
QUEUE_FILTER_LABELS = {name: label for name, (label, _) in reviews.QUEUE_FILTERS.items()}


@dataclass(frozen=True)
class ListFilters:
    queue_filter: str  # A key of `reviews.QUEUE_FILTERS`.
    assignment_disease_id: int | None
    section_id: int | None


class ListFilterForm(forms.Form):
    view = forms.ChoiceField(choices=list(QUEUE_FILTER_LABELS.items()), required=False)
    disease = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    section = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)


def parse_list_filters(query_parameters: QueryDict) -> ListFilters:
    """Return the filters in `query_parameters`. An invalid parameter is ignored."""
    form = ListFilterForm(query_parameters)
    form.full_clean()
    return ListFilters(
        queue_filter=form.cleaned_data.get("view", ""),
        assignment_disease_id=form.cleaned_data.get("disease"),
        section_id=form.cleaned_data.get("section"),
    )
