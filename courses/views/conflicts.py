"""Redisplaying a form after an edit conflict."""

from django import forms


def replace_form_data(form: forms.BaseForm, **current_values: int) -> None:
    """Overwrite fields of the bound `form` with `current_values`, and preserve the user's other input.

    After a conflict the page shows the current row. With that row's version in the form, a second save succeeds.
    """
    submitted_values = {name: form.data.get(name) for name in form.data}
    form.data = submitted_values | current_values
