"""Read-only admin pages for courses."""

from common.admin import register_read_only
from courses.models import Assignment, AssignmentDisease, Course, Membership, Submission, Task

# `Grade` is not registered: an administrator may be a student in a course, and a score reveals part of the standard.
register_read_only(Course, ["title", "term", "created_at"], search_fields=["title"], exclude=["code"])
register_read_only(
    Membership, ["name", "course", "role", "dropped_at"], list_filter=["role"], exclude=["invitation_digest"]
)
register_read_only(Assignment, ["title", "course", "due_at", "feedback_released_at"])
register_read_only(
    AssignmentDisease,
    ["assignment", "disease", "role"],
    exclude=["standard_size", "blind_score", "blind_weighted_score"],
)
register_read_only(Task, ["id", "student", "assignment_disease"])
register_read_only(Submission, ["id", "task", "received_at"])
