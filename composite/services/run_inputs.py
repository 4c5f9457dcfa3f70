"""Convert students' revisions into the inputs of the composite methods."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from annotations.models import Finding, Standard
from annotations.services.revisions import get_present_terms
from composite.core.attribute_consensus import StudentFinding
from composite.core.class_annotations import ClassAnnotations, StudentAnnotations, TermIds
from composite.models import Run, RunInput
from composite.services.disease_pairs import DiseasePair
from ontology.core.ontology import Ontology


def collect_complete_inputs(
    pairs: Iterable[DiseasePair], ontology: Ontology, *, consented_only: bool
) -> tuple[list[RunInput], ClassAnnotations]:
    """Return unsaved inputs for the students with a present phenotype for both diseases, and their annotations."""
    inputs = _build_inputs(pairs, consented_only=consented_only)
    class_annotations = _load_class_annotations(inputs, ontology)
    complete_indices = [index for index, student in enumerate(class_annotations.students) if student.is_complete]
    return [inputs[index] for index in complete_indices], class_annotations.select_students(complete_indices)


def load_run_annotations(run: Run) -> ClassAnnotations:
    return _load_class_annotations(list(run.inputs.all()), run.release.ontology)


def load_phenotype_ids(revision_ids: Iterable[int], ontology: Ontology) -> dict[int, TermIds]:
    """Return the sorted present phenotypes of each revision, as current ids of `ontology`."""
    stored_ids_by_revision = get_present_terms(revision_ids)
    distinct_ids = set().union(*stored_ids_by_revision.values())
    resolved_ids = {stored_id: ontology.resolve_phenotypes([stored_id]).ids for stored_id in distinct_ids}
    phenotype_ids = {}
    for revision_id, stored_ids in stored_ids_by_revision.items():
        current_ids = {term_id for stored_id in stored_ids for term_id in resolved_ids[stored_id]}
        phenotype_ids[revision_id] = tuple(sorted(current_ids))
    return phenotype_ids


def load_target_findings(run: Run) -> list[list[StudentFinding]]:
    """Return each student's findings for the target disease, in input order and with the ids of the run's release."""
    ontology = run.release.ontology

    @cache
    def resolve_id(stored_id: str) -> str:
        return ontology.resolve_term_id(stored_id).id or ""

    findings = Finding.objects.filter(revision__in=run.inputs.values("target"))
    rows = findings.values_list("revision", "term", "present", "frequency", "onset", "references")
    findings_by_revision = defaultdict(list)
    for revision_id, stored_id, is_present, frequency, onset, references in rows:
        if term_id := resolve_id(stored_id):
            finding = StudentFinding(term_id, is_present, frequency, resolve_id(onset), references)
            findings_by_revision[revision_id].append(finding)
    return [findings_by_revision[revision_id] for revision_id in run.inputs.values_list("target", flat=True)]


def _build_inputs(pairs: Iterable[DiseasePair], *, consented_only: bool) -> list[RunInput]:
    """Return one unsaved input per student. For a student in several pairs, it is from the latest assignment."""
    input_by_student = {}
    for pair in sorted(pairs, key=lambda pair: (pair.assignment.due_at, pair.key)):
        for student_id, revision_ids in pair.revisions_by_student.items():
            if consented_only and student_id not in (pair.consenting_student_ids or ()):
                continue
            input_by_student[student_id] = RunInput(
                student_id=student_id,
                assignment_id=pair.target.assignment_id,
                standard=pair.known.standard,
                known_id=revision_ids.known,
                target_id=revision_ids.target,
            )
    return list(input_by_student.values())


def _load_class_annotations(inputs: Sequence[RunInput], ontology: Ontology) -> ClassAnnotations:
    """Return one student for each of `inputs`, in the same order."""
    standards = Standard.objects.filter(pk__in={run_input.standard_id for run_input in inputs}).order_by("pk")
    revision_by_standard = dict(standards.values_list("pk", "revision"))
    index_by_standard = {standard_id: index for index, standard_id in enumerate(revision_by_standard)}
    revision_ids = list(revision_by_standard.values())
    for run_input in inputs:
        revision_ids += [run_input.known_id, run_input.target_id]
    phenotype_ids = load_phenotype_ids(revision_ids, ontology)

    students = tuple(
        StudentAnnotations(
            id=str(run_input.student_id),
            known=phenotype_ids[run_input.known_id],
            target=phenotype_ids[run_input.target_id],
            standard_index=index_by_standard[run_input.standard_id],
        )
        for run_input in inputs
    )
    standard_term_ids = tuple(phenotype_ids[revision_id] for revision_id in revision_by_standard.values())
    return ClassAnnotations(standard_term_ids, students)
