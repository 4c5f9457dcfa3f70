"""Forms for reviews, regrade requests and saved comments."""

from django import forms

from courses.forms.widgets import build_textarea
from courses.models import Grade, RegradeRequest


class ReviewForm(forms.ModelForm):
    submission = forms.IntegerField(widget=forms.HiddenInput)
    reply = forms.CharField(
        label="Reply to the request", max_length=2000, required=False, widget=build_textarea(row_count=2)
    )
    is_comment_reusable = forms.BooleanField(label="Keep this comment for reuse", required=False)

    class Meta:
        model = Grade
        fields = ["override", "reason", "comment", "version"]
        widgets = {"comment": build_textarea(row_count=4), "version": forms.HiddenInput}


class RegradeRequestForm(forms.ModelForm):
    class Meta:
        model = RegradeRequest
        fields = ["text"]
        widgets = {"text": build_textarea(row_count=3)}


class SavedCommentForm(forms.Form):
    text = forms.CharField(label="New comment", max_length=2000, widget=build_textarea(row_count=3))
