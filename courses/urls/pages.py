"""The pages' URL patterns."""

from django.urls import path

from courses.views import assignments, courses, gradebook, grading, members, progress, reports, standards, student

COURSE_PATH = "courses/<int:course_id>/"
MEMBER_PATH = "courses/people/<int:membership_id>/"
ASSIGNMENT_PATH = "assignments/<int:assignment_id>/"
DISEASE_PATH = "assignments/diseases/<int:assignment_disease_id>/"
PARTICIPATION_PATH = "assignments/students/<int:participation_id>/"
TASK_PATH = "tasks/<int:task_id>/"

urlpatterns = [
    path("courses/", courses.list_courses, name="list"),
    path("courses/join/", courses.join_course, name="join"),
    path("courses/new/", courses.create_course, name="new"),
    path(COURSE_PATH, courses.show_course, name="course"),
    path(f"{COURSE_PATH}settings/", courses.edit_course, name="settings"),
    path(f"{COURSE_PATH}code/", courses.rotate_class_code, name="code"),
    path(f"{COURSE_PATH}copy/", courses.copy_course, name="copy"),
    path(f"{COURSE_PATH}comments/", courses.edit_saved_comments, name="comments"),
    path(f"{COURSE_PATH}comments/<int:comment_id>/remove/", courses.remove_saved_comment, name="remove-comment"),
    path(f"{COURSE_PATH}log/", courses.show_audit_log, name="log"),
    path(f"{COURSE_PATH}students/", members.list_students, name="students"),
    path(f"{COURSE_PATH}students/new/", members.add_student, name="add-student"),
    path(f"{COURSE_PATH}roster/", members.upload_roster, name="roster"),
    path(f"{COURSE_PATH}staff/", members.edit_staff, name="staff"),
    path(f"{COURSE_PATH}sections/", members.add_section, name="add-section"),
    path(f"{COURSE_PATH}sections/<int:section_id>/remove/", members.remove_section, name="remove-section"),
    path(f"{COURSE_PATH}gradebook/", gradebook.show_gradebook, name="gradebook"),
    path(f"{COURSE_PATH}gradebook.<suffix>", gradebook.download_gradebook, name="download-gradebook"),
    path(f"{COURSE_PATH}assignments/new/", assignments.create_assignment, name="new-assignment"),
    path(MEMBER_PATH, members.edit_member, name="member"),
    path(f"{MEMBER_PATH}drop/", members.drop_or_restore_member, name="drop"),
    path(f"{MEMBER_PATH}link/", members.update_roster_link, name="link"),
    path(ASSIGNMENT_PATH, assignments.show_assignment, name="assignment"),
    path(f"{ASSIGNMENT_PATH}settings/", assignments.edit_assignment, name="assignment-settings"),
    path(f"{ASSIGNMENT_PATH}diseases/", assignments.edit_diseases, name="setup"),
    path(f"{ASSIGNMENT_PATH}publish/", assignments.publish_assignment, name="publish"),
    path(f"{ASSIGNMENT_PATH}release/", assignments.release_feedback, name="release"),
    path(f"{ASSIGNMENT_PATH}delete/", assignments.delete_assignment, name="delete-assignment"),
    path(f"{ASSIGNMENT_PATH}as-student/", student.preview_assignment, name="preview"),
    path(f"{ASSIGNMENT_PATH}collect/", progress.collect_assignment_drafts, name="collect"),
    path(f"{ASSIGNMENT_PATH}queue/", grading.show_queue, name="queue"),
    path(f"{ASSIGNMENT_PATH}marking/", reports.edit_policy, name="policy"),
    path(f"{ASSIGNMENT_PATH}picture/", reports.show_statistics, name="statistics"),
    path(f"{ASSIGNMENT_PATH}copying/", reports.show_similarity_report, name="similarity"),
    path(f"{ASSIGNMENT_PATH}export/", gradebook.export_grades, name="export"),
    path(DISEASE_PATH, standards.show_standard, name="standard"),
    path(f"{DISEASE_PATH}accept/", standards.accept_terms, name="accept"),
    path(f"{DISEASE_PATH}replace/", standards.replace_standard, name="replace-standard"),
    path(f"{DISEASE_PATH}remove/", assignments.remove_disease, name="remove-disease"),
    path(f"{DISEASE_PATH}practise/", student.start_practice, name="practise"),
    path("assignments/regrades/<int:regrade_id>/", standards.show_regrade, name="regrade"),
    path(PARTICIPATION_PATH, progress.edit_participation, name="participation"),
    path(f"{PARTICIPATION_PATH}collect/", progress.collect_student_drafts, name="collect-student-drafts"),
    path(f"{PARTICIPATION_PATH}late-edits/", progress.collect_late_edits, name="late-edits"),
    path(TASK_PATH, student.show_task, name="task"),
    path(f"{TASK_PATH}hand-in/", student.submit_task, name="submit"),
    path(f"{TASK_PATH}feedback/", student.show_feedback, name="feedback"),
    path(f"{TASK_PATH}grade/", grading.review_submission, name="grade"),
    path(f"{TASK_PATH}claim/", grading.claim_task, name="claim"),
    path(f"{TASK_PATH}hold/", grading.set_feedback_hold, name="hold"),
    path("tasks/receipts/<int:submission_id>/", student.show_receipt, name="receipt"),
]
