"""Read and write classes as JSON Lines, for researchers' data and for the inputs of a run.

    {"id": ..., "known": {"gold": [ids]}, "target": {"disease_id": ..., "gold": [ids]},
     "students": [{"id": ..., "known": [ids], "target": [ids]}]}

The class's `target` is optional. In pooled classes `known` is a list, which each student's `standard` indexes.
"""

from dataclasses import dataclass
from typing import Any

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from composite.core.class_annotations import ClassAnnotations, GradedClass, StudentAnnotations, TermIds
from ontology.core.ontology import Ontology

# Several times the size of the largest class that can be built.
MAX_FILE_BYTES = 64 * MEGABYTE
MAX_CLASSES = 100_000
MAX_LIST_LENGTH = 100_000
MAX_STUDENT_ID_LENGTH = 80


@dataclass(frozen=True)
class ClassRecord(GradedClass):
    """One line of a class file. `target_standard` is empty if the line has no `target.gold`."""

    id: str | int
    target_id: str
    ignored_ids: dict[str, str]  # Each id that is not a current phenotype, with the reason.
    excluded_student_ids: list[str]  # Students who lack a phenotype for either disease.


class MalformedClassError(ValueError):
    """A JSON object does not have the structure of a class."""


def read_classes(input_file: InputFile, ontology: Ontology) -> list[ClassRecord]:
    """Return every class in `input_file`. Any malformed line raises `FileFormatError` before a class is returned."""
    class_records = []
    for class_number, (line_number, values) in enumerate(input_file.iter_json_records(), 1):
        if class_number > MAX_CLASSES:
            raise FileFormatError(input_file.name, f"the file holds more than {MAX_CLASSES:,} classes.")
        try:
            class_records.append(_ClassParser(ontology).parse_class(values, default_id=class_number))
        except MalformedClassError as error:
            raise FileFormatError(input_file.name, str(error), line=line_number) from None
    if not class_records:
        raise FileFormatError(input_file.name, "the file holds no classes.")
    return class_records


def serialize_class_annotations(class_annotations: ClassAnnotations, *, name: str, target_id: str) -> dict[str, Any]:
    """Return one line of a class file. Sequence numbers replace the student ids, so that it identifies nobody."""
    return {
        "id": name,
        "known": [{"gold": standard} for standard in class_annotations.standards],
        "target": {"disease_id": target_id},
        "students": [
            {"id": number, "known": student.known, "target": student.target, "standard": student.standard_index}
            for number, student in enumerate(class_annotations.students, 1)
        ],
    }


class _ClassParser:
    """Parses one class, and accumulates the term ids that it ignores."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.ignored_ids: dict[str, str] = {}

    def parse_class(self, values: dict[str, Any], *, default_id: int) -> ClassRecord:
        known_diseases = _get_known_diseases(values)
        target = values.get("target") or {}
        if not isinstance(target, dict):
            raise MalformedClassError("“target” must be an object.")
        raw_students = _get_students(values)
        if max(len(raw_students), len(known_diseases)) > MAX_LIST_LENGTH:
            raise MalformedClassError(f"the class lists more than {MAX_LIST_LENGTH:,} students or known diseases.")

        students = [
            self._parse_student(raw_student, default_id=number, standard_count=len(known_diseases))
            for number, raw_student in enumerate(raw_students, 1)
        ]
        standards = tuple(
            self._parse_terms(disease["gold"], "“gold” of the known disease") for disease in known_diseases
        )
        complete_students = tuple(student for student in students if student.is_complete)
        class_id = values.get("id", default_id)
        return ClassRecord(
            annotations=ClassAnnotations(standards, complete_students),
            target_standard=self._parse_terms(target.get("gold"), "“gold” of the target"),
            id=class_id if isinstance(class_id, int) else str(class_id),
            target_id=str(target.get("disease_id") or class_id),
            ignored_ids=self.ignored_ids,
            excluded_student_ids=[student.id for student in students if not student.is_complete],
        )

    def _parse_student(self, values: dict[str, Any], *, default_id: int, standard_count: int) -> StudentAnnotations:
        student_id = str(values.get("id", default_id))[:MAX_STUDENT_ID_LENGTH]
        default_standard_index = 0 if standard_count == 1 else None
        standard_index = values.get("standard", default_standard_index)
        if not isinstance(standard_index, int) or not 0 <= standard_index < standard_count:
            raise MalformedClassError(
                f"“standard” of student {student_id} must be an index into “known”, from 0 to {standard_count - 1}."
            )
        return StudentAnnotations(
            id=student_id,
            known=self._parse_terms(values.get("known"), f"“known” of student {student_id}"),
            target=self._parse_terms(values.get("target"), f"“target” of student {student_id}"),
            standard_index=standard_index,
        )

    def _parse_terms(self, raw_ids: Any, field_description: str) -> TermIds:
        if raw_ids is None:
            return ()
        if not isinstance(raw_ids, list) or not all(isinstance(raw_id, str) for raw_id in raw_ids):
            raise MalformedClassError(f"{field_description} must be a list of HPO ids.")
        resolution = self.ontology.resolve_phenotypes(raw_ids)
        self.ignored_ids.update(resolution.ignored)
        return resolution.ids


def _get_known_diseases(values: dict[str, Any]) -> list[dict[str, Any]]:
    known = values.get("known")
    diseases: list[Any] = known if isinstance(known, list) else [known]
    if not diseases or not all(isinstance(disease, dict) and "gold" in disease for disease in diseases):
        raise MalformedClassError("a class needs “known”, an object whose “gold” lists the standard’s terms.")
    return diseases


def _get_students(values: dict[str, Any]) -> list[dict[str, Any]]:
    students = values.get("students")
    if not isinstance(students, list) or not all(isinstance(student, dict) for student in students):
        raise MalformedClassError("a class needs “students”, a list of objects with “known” and “target” terms.")
    return students
