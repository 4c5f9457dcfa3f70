"""Writers for HPO's two annotation formats: phenotype.hpoa and the submission file of one disease."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from annotations.core.content import FindingData
from annotations.core.references import build_reference_url
from ontology.core.hpoa import HPOA_COLUMNS
from ontology.core.ontology import Ontology

SUBMISSION_COLUMNS = (
    "#diseaseID",
    "diseaseName",
    "phenotypeID",
    "phenotypeName",
    "onsetID",
    "onsetName",
    "frequency",
    "sex",
    "negation",
    "modifier",
    "description",
    "publication",
    "evidence",
    "biocuration",
)
ACCEPTED_REFERENCE_PREFIXES = ("PMID:", "ORPHA:", "OMIM:", "DECIPHER:", "ISBN", "http://", "https://")


@dataclass(frozen=True)
class HpoaExportRow:
    """`evidence` is IEA, TAS or PCS. `curations` pairs each curator, as `PREFIX:name`, with a date."""

    disease_id: str
    disease_name: str
    finding: FindingData
    evidence: str
    curations: Sequence[tuple[str, date]]


def format_hpoa_file(rows: Iterable[HpoaExportRow], ontology: Ontology, *, description: str, version_date: date) -> str:
    """Return `rows` in the 12 columns of phenotype.hpoa, after its metadata comments."""
    comments = [
        f'#description: "{_collapse_whitespace(description)}"',
        f"#version: {version_date}",
        "#tracker: https://github.com/obophenotype/human-phenotype-ontology/issues",
        f"#hpo-version: http://purl.obolibrary.org/obo/hp/releases/{ontology.version}/hp.json",
    ]
    cell_rows = [_build_hpoa_cells(row, ontology) for row in rows]
    return "\n".join(comments) + "\n" + _format_tsv([HPOA_COLUMNS, *cell_rows])


def format_hpo_submission(rows: Iterable[HpoaExportRow], ontology: Ontology) -> str:
    """Return `rows` in the 14 columns of the file that HPO's curators maintain for one disease.

    The file has no metadata comments, because HPO's parser rejects them.
    """
    cell_rows = [_build_submission_cells(row, ontology) for row in rows]
    return _format_tsv([SUBMISSION_COLUMNS, *cell_rows])


def build_hpo_submission_filename(disease_id: str) -> str:
    return f"{disease_id.replace(':', '-')}.tab"


def _build_hpoa_cells(row: HpoaExportRow, ontology: Ontology) -> list[str]:
    finding = row.finding
    return [
        row.disease_id,
        row.disease_name,
        "" if finding.present else "NOT",
        finding.term,
        _format_references(row),
        row.evidence,
        finding.onset,
        finding.frequency,
        finding.sex,
        ";".join(finding.modifiers),
        ontology.get_aspect(finding.term),
        _format_biocuration(row),
    ]


def _build_submission_cells(row: HpoaExportRow, ontology: Ontology) -> list[str]:
    finding = row.finding
    return [
        row.disease_id,
        row.disease_name,
        finding.term,
        ontology.get_label(finding.term),
        finding.onset,
        ontology.get_label(finding.onset) if finding.onset else "",
        finding.frequency,
        finding.sex,
        "" if finding.present else "NOT",
        ";".join(finding.modifiers),
        finding.quote,
        _format_references(row),
        row.evidence,
        _format_biocuration(row),
    ]


def _format_references(row: HpoaExportRow) -> str:
    """Return the references of `row` that HPO's tools accept, or the disease id if there are none.

    The tools accept no DOI, so a DOI is written as its URL.
    """
    keys = [build_reference_url(key) if key.startswith("DOI:") else key for key in row.finding.references]
    accepted_keys = [key.replace(";", "%3B") for key in keys if key.startswith(ACCEPTED_REFERENCE_PREFIXES)]
    return ";".join(accepted_keys) or row.disease_id


def _format_biocuration(row: HpoaExportRow) -> str:
    curations = []
    for curator, curation_date in row.curations:
        curator_id = re.sub(r"[^A-Za-z0-9:-]+", "", curator)
        curations.append(f"{curator_id}[{curation_date}]")
    return ";".join(curations)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _sanitise_cell(cell: str) -> str:
    """Return `cell` without tabs, line breaks or a spreadsheet formula prefix. HPO's formats have no quoting."""
    return _collapse_whitespace(cell).lstrip("=+-@ ")


def _format_tsv(cell_rows: Iterable[Sequence[str]]) -> str:
    return "".join("\t".join(map(_sanitise_cell, cells)) + "\n" for cells in cell_rows)
