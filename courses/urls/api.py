"""The API's URL patterns. Paths and the names of their parameters are public."""

from django.urls import path

from courses.api import assignments, courses, gradebook, grading, members, participations, reports, tasks

COURSE_PATH = "courses/<int:course_id>/"
ASSIGNMENT_PATH = "assignments/<int:assignment_id>/"
# `entry_id` is the primary key of an `AssignmentDisease`.
DISEASE_PATH = "assignments/diseases/<int:entry_id>/"
PARTICIPATION_PATH = "assignments/students/<int:participation_id>/"
TASK_PATH = "tasks/<int:task_id>/"

ROUTES = [
    ("courses/", courses.CourseListView, "courses"),
    ("courses/join/", courses.JoinCourseView, "join"),
    (COURSE_PATH, courses.CourseDetailView, "course"),
    (f"{COURSE_PATH}code/", courses.ClassCodeView, "code"),
    (f"{COURSE_PATH}copy/", courses.CopyCourseView, "copy"),
    (f"{COURSE_PATH}students/", members.StudentListView, "students"),
    (f"{COURSE_PATH}roster/", members.ImportRosterView, "roster"),
    (f"{COURSE_PATH}invitations/", members.InviteStaffView, "invitations"),
    (f"{COURSE_PATH}gradebook/", gradebook.GradebookView, "gradebook"),
    (f"{COURSE_PATH}gradebook.<suffix>", gradebook.DownloadGradebookView, "gradebook-file"),
    (f"{COURSE_PATH}log/", courses.AuditLogView, "log"),
    (f"{COURSE_PATH}assignments/", assignments.AssignmentListView, "assignments"),
    ("courses/members/<int:membership_id>/", members.MemberDetailView, "member"),
    (ASSIGNMENT_PATH, assignments.AssignmentDetailView, "assignment"),
    (f"{ASSIGNMENT_PATH}diseases/", assignments.AssignmentDiseaseListView, "diseases"),
    (f"{ASSIGNMENT_PATH}students/", participations.StudentResultListView, "results"),
    (f"{ASSIGNMENT_PATH}collect/", participations.CollectDraftsView, "collect"),
    (f"{ASSIGNMENT_PATH}grades/", grading.GradeListView, "grades"),
    (f"{ASSIGNMENT_PATH}policy-preview/", grading.PolicyPreviewView, "policy-preview"),
    (f"{ASSIGNMENT_PATH}picture/", reports.StatisticsView, "statistics"),
    (f"{ASSIGNMENT_PATH}copying/", reports.SimilarityReportView, "similarity"),
    (f"{ASSIGNMENT_PATH}export/", gradebook.ExportGradesView, "export"),
    (PARTICIPATION_PATH, participations.ParticipationDetailView, "participation"),
    (f"{PARTICIPATION_PATH}late-edits/", participations.LateEditListView, "late-edits"),
    (DISEASE_PATH, assignments.AssignmentDiseaseDetailView, "disease"),
    (f"{DISEASE_PATH}candidates/", grading.CandidateTermListView, "candidates"),
    (f"{DISEASE_PATH}practice/", tasks.StartPracticeView, "practice"),
    ("tasks/", tasks.TaskListView, "tasks"),
    (TASK_PATH, tasks.TaskDetailView, "task"),
    (f"{TASK_PATH}hand-in/", tasks.SubmitTaskView, "submit"),
    (f"{TASK_PATH}regrade-requests/", tasks.RequestRegradeView, "regrade-requests"),
    (f"{TASK_PATH}grade/", grading.GradeDetailView, "grade"),
]

urlpatterns = [path(f"api/v1/{route}", view_class.as_view(), name=f"api-{name}") for route, view_class, name in ROUTES]
