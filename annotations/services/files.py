"""Import of an annotation from a file, and export of a draft as a table that can be imported again."""

from dataclasses import asdict
from functools import partial
from typing import Any

from annotations.core.attributes import ATTRIBUTE_LABELS
from annotations.core.content import AnnotationContent, FindingData
from annotations.core.importer.reader import ImportResult, read_annotation
from annotations.models import Annotation
from annotations.services.serialization import serialize_content, serialize_terms
from common.files.input_files import InputFile
from ontology.core.ontology import Ontology
from ontology.core.search.index import Hit
from ontology.models import Disease, Release
from ontology.services.search import find_terms

MAX_SEARCH_RESULTS = 5
FINDING_HEADINGS = ["HPO id", "Term", "Present", "Frequency", *ATTRIBUTE_LABELS.values(), "Sex", "References", "Quote"]
NOTE_HEADING = "Finding with no term"


def import_annotation(source: InputFile, release: Release, disease: Disease | None = None) -> ImportResult:
    """Return the annotation in `source` without saving it. A file with several diseases requires `disease`."""
    disease_ids = [disease.pk, *disease.equivalent_diseases.values_list("pk", flat=True)] if disease else []
    return read_annotation(source, release.ontology, partial(search_import_terms, release), disease_ids)


def search_import_terms(release: Release, name: str) -> list[Hit]:
    """Return the best search results in `release` for a `name` from an imported file."""
    return list(find_terms(release, name, MAX_SEARCH_RESULTS))


def preview_import(source: InputFile, annotation: Annotation) -> dict[str, Any]:
    """Return the API representation of `source` as an import into `annotation`. Nothing is saved."""
    result = import_annotation(source, annotation.release, annotation.disease)
    suggestions = [suggestion for warning in result.warnings for suggestion in warning.suggestions]
    return {
        "content": serialize_content(result.content),
        "terms": serialize_terms([*result.content.findings, *suggestions], annotation.release.ontology),
        "remarks": [asdict(warning) for warning in result.warnings],
        "notices": result.notices,
    }


def build_content_table(content: AnnotationContent, ontology: Ontology) -> list[list[str]]:
    """Return a header row, a row for each finding of `content`, and a row for each note."""
    header = [*FINDING_HEADINGS, NOTE_HEADING]
    finding_rows = [[*_build_finding_cells(finding, ontology), ""] for finding in content.findings]
    empty_cells = [""] * len(FINDING_HEADINGS)
    note_rows = [[*empty_cells, note] for note in content.notes]
    return [header, *finding_rows, *note_rows]


def _build_finding_cells(finding: FindingData, ontology: Ontology) -> list[str]:
    """Return the cells of `finding` in the order of `FINDING_HEADINGS`."""
    value_ids = [getattr(finding, name) for name in ATTRIBUTE_LABELS]
    value_labels = [ontology.get_label(value_id) if value_id else "" for value_id in value_ids]
    return [
        finding.term,
        ontology.get_label(finding.term),
        "present" if finding.present else "absent",
        # A count is written as “7 of 12”, because a spreadsheet converts 7/12 to a date.
        str(finding.parsed_frequency or ""),
        *value_labels,
        finding.sex.lower(),
        "\n".join(finding.references),
        finding.quote,
    ]
