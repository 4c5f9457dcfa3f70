"""Factories for classes with submitted work, and for the composite runs built from them."""

from types import SimpleNamespace

from annotations.core.content import FindingData
from composite.models import Run
from composite.services.consents import record_consent
from composite.services.disease_pairs import get_eligible_pairs
from composite.services.runs import start_composite_run
from ontology.services.queries import get_disease
from tests.support.course_factories import (
    enrol_student,
    finish_assignment,
    get_instructor_membership,
    make_assignment,
    make_course,
    submit_pair,
)
from tests.support.factories import (
    AORTIC_ROOT_ANEURYSM,
    ARACHNODACTYLY,
    CORACOCLAVICULAR,
    ECTOPIA_LENTIS,
    GAIT_ATAXIA,
    MARFAN,
    SEIZURE,
)
from tests.support.jobs import run_pending_jobs

ANAEMIA = "HP:0001903"
DYSARTHRIA = "HP:0001260"
ECZEMA = "HP:0000964"
HEPATOMEGALY = "HP:0002240"
INFANTILE_ONSET = "HP:0003593"
MAJOR_MARFAN_TERMS = [ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM]
MINOR_MARFAN_TERMS = ["HP:0000098", "HP:0000545", "HP:0002650", "HP:0000767", "HP:0001634", "HP:0002107"]
UNRELATED_TERMS = [HEPATOMEGALY, "HP:0000365", "HP:0000821", "HP:0000107", "HP:0002664", "HP:0001945"]


def build_default_annotations():
    """Return the known and target findings of six students.

    For the target, all report gait ataxia in 7 of 12 patients, five report dysarthria, and four mark seizures absent.
    Each annotation also has one unrelated term.
    """
    ataxia = FindingData(GAIT_ATAXIA, frequency="7/12", onset=INFANTILE_ONSET, references=("PMID:7",))
    absent_seizures = FindingData(SEIZURE, present=False, references=("PMID:8",))
    annotation_pairs = []
    for index in range(6):
        major_terms = MAJOR_MARFAN_TERMS if index % 2 == 0 else MAJOR_MARFAN_TERMS[:2]
        known_findings = [*major_terms, MINOR_MARFAN_TERMS[index], UNRELATED_TERMS[index - 1]]
        target_findings = [ataxia, UNRELATED_TERMS[index]]
        if index < 5:
            target_findings.append(DYSARTHRIA)
        if index > 1:
            target_findings.append(absent_seizures)
        annotation_pairs.append((known_findings, target_findings))
    return annotation_pairs


def make_class(
    annotation_pairs=None, *, known=MARFAN, target=CORACOCLAVICULAR, instructor=None, is_finished=True, has_consent=True
):
    """Create an assignment with one student per item of `annotation_pairs`. `target` is a disease id or a standard."""
    course = make_course(instructor)
    annotation_pairs = annotation_pairs or build_default_annotations()
    students = [enrol_student(course) for _ in annotation_pairs]
    assignment = make_assignment(course, [known], [target])
    for student, (known_findings, target_findings) in zip(students, annotation_pairs, strict=True):
        submit_pair(assignment, student, known_findings, target_findings)
        if has_consent:
            record_consent(student=student, assignment=assignment, is_granted=True, credit="anonymous")
    if is_finished:
        finish_assignment(assignment)
    return SimpleNamespace(
        assignment=assignment,
        instructor=get_instructor_membership(course).user,
        students=students,
        disease=get_disease(target) if isinstance(target, str) else target.disease,
    )


def build_composite_run(class_data, **options):
    """Start and complete a run for `class_data`, which has the attributes `assignment`, `instructor` and `disease`."""
    eligible_pairs = get_eligible_pairs(class_data.instructor, class_data.disease)
    pairs = [pair for pair in eligible_pairs if pair.assignment == class_data.assignment]
    run = start_composite_run(actor=class_data.instructor, disease=class_data.disease, pairs=pairs, **options)
    return complete_run(run)


def complete_run(run):
    """Run the pending jobs, assert that `run` was built, and return it reloaded."""
    run_pending_jobs()
    run = Run.objects.get(pk=run.pk)
    assert run.state == "done", run.job.error
    return run
