"""The models of the courses app."""

from courses.models.assignments import Assignment, AssignmentDisease, Regrade
from courses.models.courses import Course, Membership, SavedComment, Section
from courses.models.submissions import Grade, Participation, RegradeRequest, Submission, Task

__all__ = [
    "Assignment",
    "AssignmentDisease",
    "Course",
    "Grade",
    "Membership",
    "Participation",
    "Regrade",
    "RegradeRequest",
    "SavedComment",
    "Section",
    "Submission",
    "Task",
]
