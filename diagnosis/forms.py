"""Forms for importing and sharing cohorts, and for loading hierarchies."""

from django import forms

from common.web.forms import MultipleFileField
from diagnosis.models import Hierarchy


class CohortForm(forms.Form):
    name = forms.CharField(max_length=100)
    uploads = MultipleFileField(
        label="Files", help_text="Phenopackets, JSON Lines or a table, or a zip file of them. You can choose several."
    )


class GrantForm(forms.Form):
    email = forms.EmailField(label="An expert’s email address")


class HierarchyForm(forms.Form):
    kind = forms.ChoiceField(choices=Hierarchy.Kind, label="The table holds")
    file = forms.FileField(label="Table")
