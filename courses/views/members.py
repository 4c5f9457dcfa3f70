"""Pages for a course's students, roster, staff and sections."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from courses.forms.courses import MAX_ID_DIGITS, AssistantForm, InvitationForm, MemberForm, SectionForm
from courses.forms.filters import parse_list_filters
from courses.forms.uploads import RosterUploadForm, encode_uploaded_file
from courses.models import Membership
from courses.services import courses
from courses.services.access import (
    INSTRUCTOR_ROLES,
    STAFF_ROLES,
    get_member,
    get_membership,
    get_or_not_found,
    get_visible_students,
)
from courses.services.enrolment import memberships
from courses.services.enrolment.roster_import import import_roster, plan_roster_import

# The label and the condition for each value of the `standing` query parameter.
ENROLMENT_FILTERS = {
    "": ("In the course", Q(dropped_at=None)),
    "waiting": ("Not joined", Q(dropped_at=None, user=None)),
    "unlisted": ("Not on the roster", Q(dropped_at=None, on_roster=False)),
    "dropped": ("Dropped", Q(dropped_at__isnull=False)),
}


def _redirect_to_member_list(member: Membership) -> HttpResponse:
    """Redirect to the page that lists `member`: the course's staff or its students."""
    url_name = "courses:staff" if member.is_staff else "courses:students"
    return redirect(url_name, member.course_id)


def list_students(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, STAFF_ROLES)
    filter_name = request.GET.get("standing", "")
    _, enrolment_condition = ENROLMENT_FILTERS.get(filter_name, ENROLMENT_FILTERS[""])
    students = get_visible_students(staff).filter(enrolment_condition).filter_by_search_text(request.GET.get("q", ""))
    if section_id := parse_list_filters(request.GET).section_id:
        students = students.filter(sections=section_id)
    context = {
        "staff": staff,
        "page": get_page(request, students.order_by_name().select_related("user").prefetch_related("sections")),
        "filter_labels": {name: label for name, (label, _) in ENROLMENT_FILTERS.items()},
        "sections": staff.course.sections.all(),
    }
    return render(request, "courses/course/students.html", context)


def add_student(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    form = bind_form(request, MemberForm, course=staff.course)
    if form.is_valid():
        with catch_form_errors(form):
            student = memberships.add_student(staff=staff, **form.cleaned_data)
            messages.success(request, f"{student} is on the roster, and joins with the class code.")
            return redirect("courses:students", course_id)
    return render(request, "courses/course/member.html", {"staff": staff, "form": form})


def upload_roster(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """Preview an uploaded roster. Once confirmed, import it."""
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    form = bind_form(request, RosterUploadForm)
    context: dict[str, Any] = {"staff": staff, "form": form}
    if form.is_valid():
        with catch_form_errors(form):
            roster_file = form.read_input_file()
            if form.is_confirmed:
                plan = import_roster(staff=staff, source=roster_file, drop_absent=form.cleaned_data["drop_absent"])
                message = f"The roster is imported: {len(plan.added)} added, {len(plan.updated)} updated."
                messages.success(request, message)
                return redirect("courses:students", course_id)
            context["plan"] = plan_roster_import(staff=staff, source=roster_file)
            context["previewed_file"] = encode_uploaded_file(roster_file)
    return render(request, "courses/course/roster.html", context)


def edit_member(request: AuthenticatedRequest, membership_id: int) -> HttpResponse:
    member, staff = get_member(request.user, membership_id)
    form_class = AssistantForm if member.is_staff else MemberForm
    form = bind_form(request, form_class, course=staff.course, initial=model_to_dict(member))
    if form.is_valid():
        with catch_form_errors(form):
            memberships.update_member(membership=member, staff=staff, **form.cleaned_data)
            messages.success(request, f"{member} is saved.")
            return _redirect_to_member_list(member)
        # The rejected update has changed the instance's attributes.
        member.refresh_from_db()
    unlinked_students = get_visible_students(staff).filter_active().filter(user=None).order_by_name()
    context = {
        "staff": staff,
        "member": member,
        "form": form,
        "unlinked_rows": unlinked_students.values_list("pk", "name", "student_number"),
    }
    return render(request, "courses/course/member.html", context)


@require_POST
def drop_or_restore_member(request: AuthenticatedRequest, membership_id: int) -> HttpResponse:
    """Drop the member from the course, or restore the member if the POST data has `restore`."""
    member, staff = get_member(request.user, membership_id)
    is_dropped = "restore" not in request.POST
    memberships.set_membership_dropped(membership=member, staff=staff, is_dropped=is_dropped)
    message = f"{member} is out of the course." if is_dropped else f"{member} is back in the course."
    messages.success(request, message)
    if member == staff:
        return redirect("courses:list")
    return _redirect_to_member_list(member)


@require_POST
def update_roster_link(request: AuthenticatedRequest, membership_id: int) -> HttpResponse:
    """Link the member's account to the roster row whose id is `row`. With no id, unlink the account."""
    member, staff = get_member(request.user, membership_id)
    raw_row_id = request.POST.get("row", "")
    if raw_row_id.isdecimal():
        roster_membership = get_or_not_found(get_visible_students(staff), pk=int(raw_row_id[:MAX_ID_DIGITS]))
        memberships.link_to_roster(membership=member, roster_membership=roster_membership, staff=staff)
    else:
        memberships.unlink_from_roster(membership=member, staff=staff)
    return redirect("courses:member", membership_id)


def edit_staff(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """List the course's staff and sections. A POST creates an invitation, whose code only that response shows."""
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    form = bind_form(request, InvitationForm, course=staff.course)
    invitation_code = ""
    if form.is_valid():
        invitation_code = memberships.invite_staff(staff=staff, **form.cleaned_data)
        form = InvitationForm(course=staff.course)
    staff_members = staff.course.memberships.filter_active().filter_staff()
    context = {
        "staff": staff,
        "members": staff_members.select_related("user").prefetch_related("sections"),
        "form": form,
        "invitation_code": invitation_code,
        "validity_days": memberships.INVITATION_VALIDITY_DAYS,
        "section_form": SectionForm(prefix="section"),
    }
    return render(request, "courses/course/staff.html", context)


@require_POST
def add_section(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    section_name = get_cleaned_data(request, SectionForm, prefix="section")["name"]
    courses.ensure_sections(staff.course, [section_name])
    return redirect("courses:staff", course_id)


@require_POST
def remove_section(request: AuthenticatedRequest, course_id: int, section_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    section = get_or_not_found(staff.course.sections.all(), pk=section_id)
    courses.remove_section(section=section, staff=staff)
    return redirect("courses:staff", course_id)
