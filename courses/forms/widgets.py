"""Widgets that several forms share."""

from django import forms


class LocalDateTimeInput(forms.DateTimeInput):
    """The browser's date and time picker, to the minute."""

    input_type = "datetime-local"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%dT%H:%M")


def build_textarea(*, row_count: int) -> forms.Textarea:
    return forms.Textarea({"rows": row_count})
