"""Two-step forms that preview an uploaded roster or LMS export, and then confirm it."""

import base64
import io
from typing import Any, override

from django import forms

from common.files.input_files import InputFile
from courses.core.roster import MAX_ROSTER_FILE_BYTES


def encode_uploaded_file(input_file: InputFile) -> dict[str, str]:
    """Return the values of the hidden fields in which the preview page resubmits `input_file`."""
    return {"name": input_file.name, "data": base64.b64encode(input_file.data).decode()}


class TableUploadForm(forms.Form):
    """An uploaded table. The preview page resubmits it in hidden fields, so the server stores no copy."""

    file = forms.FileField(required=False)
    previewed_data = forms.CharField(widget=forms.HiddenInput, required=False)
    previewed_name = forms.CharField(widget=forms.HiddenInput, required=False, max_length=255)

    def clean_previewed_data(self) -> bytes:
        try:
            return base64.b64decode(self.cleaned_data["previewed_data"], validate=True)
        except ValueError as error:
            raise forms.ValidationError("The file was damaged on the way. Upload it again.") from error

    @override
    def clean(self) -> dict[str, Any]:
        if not self.errors and not self.cleaned_data["file"] and not self.cleaned_data["previewed_data"]:
            raise forms.ValidationError("Choose a file.")
        return self.cleaned_data

    @property
    def is_confirmed(self) -> bool:
        """Whether the user confirmed a previewed file. A new upload is always previewed first."""
        return not self.cleaned_data["file"] and "confirm" in self.data

    def read_input_file(self) -> InputFile:
        """Return the new upload if there is one, or else the previewed file."""
        if uploaded_file := self.cleaned_data["file"]:
            return InputFile.from_file(uploaded_file, max_bytes=MAX_ROSTER_FILE_BYTES)
        previewed_file = io.BytesIO(self.cleaned_data["previewed_data"])
        return InputFile.from_file(
            previewed_file, name=self.cleaned_data["previewed_name"], max_bytes=MAX_ROSTER_FILE_BYTES
        )


class RosterUploadForm(TableUploadForm):
    drop_absent = forms.BooleanField(required=False)


class ExportGradesForm(TableUploadForm):
    column = forms.CharField(required=False)
    points = forms.FloatField(label="Points for a grade of 100%", required=False, min_value=0.01, max_value=100_000)
