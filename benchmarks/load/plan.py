"""The simulated class of the load benchmark, as database rows and as the plan that Locust reads."""

import random
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.urls import reverse

from accounts.models import User
from courses.models import Task
from ontology.models import Release
from ontology.services.queries import get_current_release
from tests.support.composite_factories import make_class
from tests.support.course_factories import enrol_student, make_assignment, make_course
from tests.support.factories import FRIEDREICH, MARFAN, PASSWORD, fill_draft

DRAFT_TERM_COUNT = 20
TRAINING_CLASS_SIZE = 73
QUERY_LABEL_COUNT = 2000


def list_phenotype_ids(release: Release, disease_id: str) -> list[str]:
    profile = release.catalogue.get_profile(disease_id)
    return list(release.ontology.resolve_phenotypes(entry.term_id for entry in profile).ids)


@transaction.atomic
def create_training_class(rng: random.Random) -> Any:
    """Return a finished class, on which a worker can train composites during the load."""
    release = get_current_release()
    known_ids = list_phenotype_ids(release, MARFAN)
    target_ids = list_phenotype_ids(release, FRIEDREICH)
    return make_class([(rng.sample(known_ids, 25), rng.sample(target_ids, 12)) for _ in range(TRAINING_CLASS_SIZE)])


@transaction.atomic
def create_load_plan(student_count: int, rng: random.Random) -> dict[str, Any]:
    """Create a course of `student_count` students with partly filled drafts, and return its description for Locust."""
    release = get_current_release()
    course = make_course()
    for _ in range(student_count):
        enrol_student(course)
    assignment = make_assignment(course, [MARFAN], [FRIEDREICH])
    User.objects.update(password=make_password(PASSWORD))

    known_ids = list_phenotype_ids(release, MARFAN)
    students = []
    for task in Task.objects.filter(assignment_disease__assignment=assignment, assignment_disease__role="known"):
        annotation = fill_draft(task.annotation, *rng.sample(known_ids, DRAFT_TERM_COUNT))
        student = {
            "email": task.student.email,
            "annotation_id": annotation.pk,
            "version": annotation.version,
            "term_ids": annotation.content.present_terms,
            "draft_url": reverse("annotations:api-annotation", args=[annotation.pk]),
            "task_url": task.get_absolute_url(),
            "submit_url": reverse("courses:submit", args=[task.pk]),
        }
        students.append(student)
    term_indices = rng.sample(list(release.catalogue.phenotype_matrix.indices), QUERY_LABEL_COUNT)
    return {
        "students": students,
        "labels": [release.ontology.labels[index] for index in term_indices],
        "search_options": {"top": 8, "release": release.version},
        "password": PASSWORD,
    }
