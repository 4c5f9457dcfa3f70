"""Staff pages for each student's result, extension, late edits and unsubmitted drafts on an assignment."""

from django.contrib import messages
from django.db.models import QuerySet
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from courses.forms.assignments import LateEditsForm, ParticipationForm
from courses.forms.filters import parse_list_filters
from courses.models import Assignment, Course, Membership, Participation
from courses.services.access import STAFF_ROLES, get_assignment, get_participation, get_visible_participations
from courses.services.assignments.deadlines import update_participation
from courses.services.assignments.late_edits import accept_late_edits, filter_edited_late, list_late_edits
from courses.services.assignments.submissions import collect_drafts, get_unsubmitted_drafts
from courses.services.grading.feedback import build_diff_display
from courses.services.grading.results import compute_result, compute_results, count_states
from courses.views.conflicts import replace_form_data


def render_progress(request: AuthenticatedRequest, assignment: Assignment, staff: Membership) -> HttpResponse:
    """Render the results of the students whom `staff` can see, filtered by `q`, `section` and `state`."""
    participations = get_visible_participations(staff, assignment)
    results = compute_results(_filter_by_query(request, participations, staff.course), [assignment])
    selected_state = request.GET.get("state")
    results_in_state = [result for result in results if not selected_state or result.state == selected_state]
    late_editors = filter_edited_late(participations).order_by("membership__name")
    context = {
        "staff": staff,
        "assignment": assignment,
        "page": get_page(request, results_in_state),
        "state_counts": count_states(results),
        "student_count": len(results),
        "sections": staff.course.sections.all(),
        "uncollected_count": get_unsubmitted_drafts(participations).count(),
        "late_editors": list(late_editors.values_list("pk", "membership__name")),
    }
    return render(request, "courses/assignment/progress.html", context)


def _filter_by_query(
    request: AuthenticatedRequest, participations: QuerySet[Participation], course: Course
) -> QuerySet[Participation]:
    """Return the `participations` that match the query parameters `q` and `section`."""
    if search_text := request.GET.get("q"):
        participations = participations.filter(membership__in=course.memberships.filter_by_search_text(search_text))
    if section_id := parse_list_filters(request.GET).section_id:
        participations = participations.filter(membership__sections=section_id)
    return participations


def edit_participation(request: AuthenticatedRequest, participation_id: int) -> HttpResponse:
    """Edit one student's extension, excusal, hold and final grade."""
    participation, staff = get_participation(request.user, participation_id)
    assignment = participation.assignment
    with timezone.override(staff.course.zone_info):
        saved_values = model_to_dict(participation)
        form = bind_form(request, ParticipationForm, initial=saved_values, is_anonymous=assignment.hides_names)
        if form.is_valid():
            with catch_form_errors(form):
                update_participation(participation=participation, staff=staff, **form.cleaned_data)
                messages.success(request, f"The arrangements for {participation.membership} are saved.")
                return redirect(assignment)
            # The update was rejected, possibly because the version was stale.
            participation.refresh_from_db()
            replace_form_data(form, version=participation.version)
        uncollected_drafts = get_unsubmitted_drafts(
            assignment.participations.filter(pk=participation_id), include_revised=True
        )
        late_edits_with_diffs = [
            (late_edits, build_diff_display(late_edits.changes, assignment.release.ontology))
            for late_edits in list_late_edits(participation)
        ]
        context = {
            "staff": staff,
            "assignment": assignment,
            "participation": participation,
            "result": compute_result(participation),
            "form": form,
            "uncollected_count": uncollected_drafts.count(),
            "late_edits": late_edits_with_diffs,
        }
        return render(request, "courses/assignment/participation.html", context)


def _add_collected_message(request: AuthenticatedRequest, collected_count: int) -> None:
    messages.success(request, f"{collected_count} draft{pluralize(collected_count)} collected and graded.")


@require_POST
def collect_assignment_drafts(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Collect the closed drafts that were never submitted, from every student whom the user can see."""
    assignment, staff = get_assignment(request.user, assignment_id, STAFF_ROLES)
    participations = get_visible_participations(staff, assignment)
    collected_count = collect_drafts(assignment=assignment, participations=participations, staff=staff)
    _add_collected_message(request, collected_count)
    return redirect(assignment)


@require_POST
def collect_student_drafts(request: AuthenticatedRequest, participation_id: int) -> HttpResponse:
    """Collect one student's closed drafts, including those that were edited after a submission."""
    participation, staff = get_participation(request.user, participation_id)
    assignment = participation.assignment
    participations = assignment.participations.filter(pk=participation_id)
    collected_count = collect_drafts(
        assignment=assignment, participations=participations, staff=staff, include_revised=True
    )
    _add_collected_message(request, collected_count)
    return redirect("courses:participation", participation_id)


@require_POST
def collect_late_edits(request: AuthenticatedRequest, participation_id: int) -> HttpResponse:
    """Collect one student's drafts with the edits that arrived after the close."""
    participation, staff = get_participation(request.user, participation_id)
    seen_at = get_cleaned_data(request, LateEditsForm)["seen_at"]
    collected_count = accept_late_edits(participation=participation, staff=staff, seen_at=seen_at)
    _add_collected_message(request, collected_count)
    return redirect("courses:participation", participation_id)
