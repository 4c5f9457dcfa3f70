"""Courses, their sections and their members."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from courses.core.people import Person
from courses.core.roster import MAX_SECTION_NAME_LENGTH

MEMBER_SEARCH_FIELDS = ("name", "email", "student_number", "username")
MAX_SEARCH_TEXT_LENGTH = 500
MAX_SEARCH_WORDS = 5


@cache
def list_time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def validate_time_zone(name: str) -> None:
    if name not in list_time_zones():
        raise ValidationError("This is not a time zone. They are named like Europe/London or America/Toronto.")


class CourseQuerySet(models.QuerySet["Course"]):
    def filter_by_member(self, user: User, *roles: str) -> CourseQuerySet:
        """Return the courses in which `user` has an active membership with one of `roles`."""
        return self.filter(memberships__user=user, memberships__role__in=roles, memberships__dropped_at=None)

    def filter_taught_by(self, user: User) -> CourseQuerySet:
        return self.filter_by_member(user, Membership.Role.INSTRUCTOR)


class Course(models.Model):
    title = models.CharField(max_length=200)
    term = models.CharField(max_length=60, blank=True, help_text="Such as “Spring 2027”.")
    time_zone = models.CharField(
        max_length=60, default="UTC", validators=[validate_time_zone], help_text="Deadlines are typed in this zone."
    )
    roster_only = models.BooleanField(
        "only people on the roster can join", default=False, help_text="They need the class code as well."
    )
    # Stored in plain text, unlike other secrets, because staff display it to the class repeatedly.
    code = models.CharField(max_length=12, unique=True)
    code_expires_at = models.DateTimeField()
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = CourseQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.title}, {self.term}" if self.term else self.title

    def get_absolute_url(self) -> str:
        return reverse("courses:course", args=[self.pk])

    @property
    def zone_info(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def formatted_code(self) -> str:
        return f"{self.code[:4]}-{self.code[4:]}"

    @property
    def is_code_active(self) -> bool:
        return self.code_expires_at > timezone.now()


class Section(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="sections")
    name = models.CharField(max_length=MAX_SECTION_NAME_LENGTH)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["course", "name"], name="sections_are_named")]

    def __str__(self) -> str:
        return self.name


class MembershipQuerySet(models.QuerySet["Membership"]):
    def filter_active(self) -> MembershipQuerySet:
        return self.filter(dropped_at=None)

    def filter_students(self) -> MembershipQuerySet:
        return self.filter(role=Membership.Role.STUDENT)

    def filter_by_search_text(self, text: str) -> MembershipQuerySet:
        """Return the memberships in which each word of `text` occurs in one of `MEMBER_SEARCH_FIELDS`."""
        words = text[:MAX_SEARCH_TEXT_LENGTH].split()[:MAX_SEARCH_WORDS]
        has_all_words = models.Q()
        for word in words:
            has_word = models.Q()
            for field_name in MEMBER_SEARCH_FIELDS:
                has_word |= models.Q((f"{field_name}__icontains", word))
            has_all_words &= has_word
        return self.filter(has_all_words)

    def order_by_name(self) -> MembershipQuerySet:
        return self.order_by(Lower("name"), "pk")

    def filter_staff(self) -> MembershipQuerySet:
        return self.exclude(role=Membership.Role.STUDENT)


class Membership(models.Model):
    """A person's role in a course. `user` is None for an unclaimed roster row or a pending invitation."""

    class Role(models.TextChoices):
        INSTRUCTOR = "instructor"
        ASSISTANT = "assistant", "Teaching assistant"
        STUDENT = "student"

    course = models.ForeignKey(Course, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    # An assistant with no section has access to the whole course.
    sections = models.ManyToManyField(Section, blank=True, related_name="members")
    name = models.CharField(max_length=200)
    email = models.CharField(max_length=254, blank=True)
    student_number = models.CharField(max_length=100, blank=True)
    username = models.CharField(max_length=254, blank=True)
    lms_id = models.CharField("LMS id", max_length=100, blank=True)
    on_roster = models.BooleanField(default=False, help_text="Staff gave these details, not the student.")
    invitation_digest = models.CharField(max_length=64, blank=True, db_index=True)
    invitation_expires_at = models.DateTimeField(null=True, blank=True)
    dropped_at = models.DateTimeField(null=True, blank=True)

    objects = MembershipQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_role_per_course")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_staff(self) -> bool:
        return self.role != self.Role.STUDENT

    @property
    def is_instructor(self) -> bool:
        return self.role == self.Role.INSTRUCTOR

    @property
    def person(self) -> Person:
        return Person(self.name, self.email, self.student_number, self.username, self.lms_id)

    @person.setter
    def person(self, person: Person) -> None:
        self.name = person.name
        self.email = person.email
        self.student_number = person.student_number
        self.username = person.username
        self.lms_id = person.lms_id

    def get_user(self) -> User:
        """Return `user`. Raise `ValueError` for an unclaimed roster row or a pending invitation."""
        if self.user is None:
            raise ValueError(f"Membership {self.pk} has no user.")
        return self.user

    def conflicts_with(self, person: Person) -> bool:
        """Return whether `person` has a different number. Only roster numbers are verified, so only they count."""
        return self.on_roster and self.person.conflicts_with(person)


class SavedComment(models.Model):
    """A reusable comment that all graders of a course share."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="saved_comments")
    text = models.TextField(max_length=2000)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Saved comment {self.pk}"
