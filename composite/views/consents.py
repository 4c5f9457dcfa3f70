"""Pages on which a student decides whether their work may be published."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors
from composite.forms import ConsentForm
from composite.models import Consent
from composite.services.consents import get_consent_assignments, list_student_consents, record_consent


def list_consents(request: AuthenticatedRequest) -> HttpResponse:
    return render(request, "composite/consents.html", {"consents": list_student_consents(request.user)})


def edit_consent(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    assignment = get_object_or_404(get_consent_assignments(request.user), pk=assignment_id)
    consent = request.user.consents.filter(assignment=assignment).first()
    form = bind_form(request, ConsentForm, initial=_build_initial_values(consent))
    if form.is_valid():
        with catch_form_errors(form, "orcid"):
            record_consent(
                student=request.user,
                assignment=assignment,
                is_granted=form.cleaned_data["is_granted"],
                credit=form.cleaned_data["credit"],
                orcid=form.cleaned_data["orcid"],
            )
            messages.success(request, "Your choice is saved. You can change it at any time.")
            return redirect("composite:consents")
    return render(request, "composite/consent.html", {"assignment": assignment, "form": form})


def _build_initial_values(consent: Consent | None) -> dict[str, str]:
    if consent is None:
        return {"credit": Consent.Credit.ANONYMOUS}
    return {"is_granted": "yes" if consent.is_granted else "no", "credit": consent.credit, "orcid": consent.orcid}
