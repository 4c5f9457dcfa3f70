"""Export one or more publications as a file."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from accounts.models import User
from annotations.core.hpo_files import build_hpo_submission_filename
from common.errors import ConflictError, DomainError, NotFoundError
from common.files.tables import Cell, write_csv, write_workbook
from composite.core.published_terms import PublishedTerm
from composite.models import Publication
from composite.services.consents import get_credits
from composite.services.hpo_exports import format_hpoa_export, format_submission_export, format_tracker_export
from composite.services.publications import get_current_publications, get_publication
from ontology.core.ontology import Ontology

FORMAT_LABELS = {
    "hpoa": "HPOA, 12 columns",
    "submission": "HPO submission file, 14 columns",
    "csv": "Table (CSV)",
    "xlsx": "Workbook",
    "json": "JSON with provenance",
    "tracker": "Text for HPO’s issue tracker",
}
TABLE_COLUMNS = [
    "disease_id",
    "disease_name",
    "version",
    "hpo_id",
    "label",
    "status",
    "frequency",
    "onset",
    "onset_label",
    "references",
    "evidence",
    "probability",
    "supporters",
    "students",
    "implied",
    "hpo_version",
    "simulated",
]


@dataclass(frozen=True)
class ExportFile:
    name: str
    data: bytes


def select_publications(user: User | None, disease_ids: Sequence[str], version: int | None = None) -> list[Publication]:
    """Return `version` or the current version of each of `disease_ids`, or of every visible disease if it is empty."""
    if version and len(disease_ids) != 1:
        raise DomainError("A version goes with exactly one disease.")
    if not disease_ids:
        return list(get_current_publications(user))
    return list(dict.fromkeys(get_publication(user, disease_id, version) for disease_id in disease_ids))


def export_publications(
    publications: Sequence[Publication], file_format: str, *, include_implied: bool = False
) -> ExportFile:
    """Return a file in `file_format`, a key of `FORMAT_LABELS`. `include_implied` adds the terms' ancestors."""
    if not publications:
        raise NotFoundError("Nothing has been published that could be exported.")
    for publication in publications:
        if publication.is_withdrawn:
            raise ConflictError(f"{publication} was withdrawn, and can no longer be exported.")

    stem = _build_filename_stem(publications)
    is_single = len(publications) == 1
    match file_format:
        case "hpoa":
            text = format_hpoa_export(publications, include_implied=include_implied)
            return ExportFile(f"{stem}.hpoa", text.encode())
        case "submission":
            files = [
                _build_submission_file(publication, include_implied=include_implied) for publication in publications
            ]
            return files[0] if is_single else ExportFile(f"{stem}.zip", _build_zip_archive(files))
        case "csv":
            return ExportFile(f"{stem}.csv", write_csv(_build_table(publications, include_implied=include_implied)))
        case "xlsx":
            return ExportFile(
                f"{stem}.xlsx", write_workbook(_build_table(publications, include_implied=include_implied))
            )
        case "json":
            records = [
                serialize_publication(publication, include_implied=include_implied) for publication in publications
            ]
            text = json.dumps(records[0] if is_single else records, indent=2, ensure_ascii=False)
            return ExportFile(f"{stem}.json", f"{text}\n".encode())
        case "tracker":
            sections = [
                format_tracker_export(publication, include_implied=include_implied) for publication in publications
            ]
            return ExportFile(f"{stem}.txt", "\n".join(sections).encode())
    raise NotFoundError(f"The formats are {', '.join(FORMAT_LABELS)}.")


def serialize_publication(publication: Publication, *, include_implied: bool = False) -> dict[str, Any]:
    """Return the representation of `publication` in the API and in the JSON export."""
    ontology = publication.release.ontology
    credits = get_credits(publication.run)
    return {
        "disease": {"id": publication.disease_id, "name": publication.disease.name},
        "version": publication.version,
        "published_at": publication.published_at.isoformat(),
        "publisher": publication.publisher.name,
        "note": publication.note,
        "withdrawn": publication.withdrawal.reason if publication.is_withdrawn else None,
        "terms": [_serialize_term(term, ontology) for term in publication.list_terms(include_implied=include_implied)],
        "contributors": [
            {"name": contributor.name, "orcid": contributor.orcid or None} for contributor in credits.named_contributors
        ],
        "anonymous_contributors": credits.anonymous_count,
        "provenance": publication.provenance,
    }


def _serialize_term(term: PublishedTerm, ontology: Ontology) -> dict[str, Any]:
    finding = term.finding
    return {
        "id": finding.term,
        "label": ontology.get_label(finding.term),
        "present": finding.present,
        "frequency": finding.frequency or None,
        "onset": finding.onset or None,
        "references": list(finding.references),
        "evidence": term.evidence_code,
        "probability": term.model_probability,
        "supporters": term.supporter_count,
        "implied": term.is_implied,
    }


def _build_filename_stem(publications: Sequence[Publication]) -> str:
    if len(publications) > 1:
        return "composites"
    (publication,) = publications
    return f"{publication.disease_id.replace(':', '-')}-v{publication.version}"


def _build_table(publications: Sequence[Publication], *, include_implied: bool) -> list[Sequence[Cell]]:
    """Return the header, followed by one row per term."""
    rows: list[Sequence[Cell]] = [TABLE_COLUMNS]
    for publication in publications:
        rows += [
            _build_table_row(publication, term) for term in publication.list_terms(include_implied=include_implied)
        ]
    return rows


def _build_table_row(publication: Publication, term: PublishedTerm) -> list[Cell]:
    ontology = publication.release.ontology
    finding = term.finding
    return [
        publication.disease_id,
        publication.disease.name,
        publication.version,
        finding.term,
        ontology.get_label(finding.term),
        "present" if finding.present else "absent",
        # The text is "7 of 12", because a spreadsheet parses 7/12 as a date.
        str(finding.parsed_frequency or ""),
        finding.onset,
        ontology.get_label(finding.onset) if finding.onset else "",
        "; ".join(finding.references),
        term.evidence_code,
        round(term.model_probability, 3),
        term.supporter_count,
        publication.provenance["students"],
        "yes" if term.is_implied else "no",
        ontology.version,
        "yes" if publication.provenance["simulated"] else "no",
    ]


def _build_submission_file(publication: Publication, *, include_implied: bool) -> ExportFile:
    text = format_submission_export(publication, include_implied=include_implied)
    return ExportFile(build_hpo_submission_filename(publication.disease_id), text.encode())


def _build_zip_archive(files: Sequence[ExportFile]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return buffer.getvalue()
