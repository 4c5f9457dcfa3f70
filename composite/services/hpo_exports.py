"""Format publications as HPO's annotation files and as text for its issue tracker."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from annotations.core.hpo_files import HpoaExportRow, format_hpo_submission, format_hpoa_file
from annotations.core.release_upgrade import map_findings_to_release
from common.numeric.sparse_matrices import get_row_indices
from composite.core.published_terms import PublishedTerm
from composite.models import Publication
from composite.services.consents import get_credits
from composite.services.run_inputs import load_phenotype_ids
from ontology.core.ontology import Ontology

HPOA_DESCRIPTION = "Crowd-derived composite annotations from Phenotate, ready for review and no part of HPO"
SIMULATION_NOTICE = "SIMULATED coursework"


def format_hpoa_export(publications: Sequence[Publication], *, include_implied: bool) -> str:
    """Return one phenotype.hpoa file, with the ids of the newest release among `publications`."""
    releases = (publication.release for publication in publications)
    ontology = max(releases, key=lambda release: release.version).ontology
    rows = []
    for publication in publications:
        rows += _build_hpoa_rows(publication, ontology, include_implied=include_implied)
    description = HPOA_DESCRIPTION
    if any(publication.provenance["simulated"] for publication in publications):
        description += f". {SIMULATION_NOTICE}"
    return format_hpoa_file(rows, ontology, description=description, version_date=timezone.now().date())


def format_submission_export(publication: Publication, *, include_implied: bool) -> str:
    """Return HPO's 14-column submission file for one disease."""
    ontology = publication.release.ontology
    rows = _build_hpoa_rows(publication, ontology, include_implied=include_implied)
    if publication.provenance["simulated"]:
        rows = [replace(row, finding=replace(row.finding, quote=SIMULATION_NOTICE)) for row in rows]
    return format_hpo_submission(rows, ontology)


def format_tracker_export(publication: Publication, *, include_implied: bool) -> str:
    """Return the fields of the New Annotation template in HPO's issue tracker."""
    ontology = publication.release.ontology
    student_count = publication.provenance["students"]
    student_noun = "simulated students" if publication.provenance["simulated"] else "students"
    lines = [
        f"Disease: {publication.disease}",
        f"Source: version {publication.version} of a Phenotate composite from {student_count} {student_noun}, "
        f"published by {publication.publisher}.",
        f"HPO release: {ontology.version}",
        "",
    ]
    lines += [_format_tracker_line(term, ontology) for term in publication.list_terms(include_implied=include_implied)]
    return "\n".join(lines) + "\n"


def _format_tracker_line(term: PublishedTerm, ontology: Ontology) -> str:
    finding = term.finding
    attributes = {
        "frequency": finding.parsed_frequency,
        "onset": f"{ontology.get_label(finding.onset)} ({finding.onset})" if finding.onset else "",
        "references": ", ".join(finding.references),
        "evidence": term.evidence_code,
    }
    details = "; ".join(f"{name}: {value}" for name, value in attributes.items() if value)
    negation = "" if finding.present else "NOT "
    return f"- {negation}{ontology.get_label(finding.term)} ({finding.term}); {details}"


def _build_hpoa_rows(publication: Publication, ontology: Ontology, *, include_implied: bool) -> list[HpoaExportRow]:
    """Return the rows with the ids of `ontology`. Each credits its term's named supporters, then the publisher."""
    disease = publication.disease
    publication_date = publication.published_at.date()
    publisher_id = _format_curator_id(publication.publisher.name)
    terms = publication.list_terms(include_implied=include_implied)
    supporter_ids = _get_supporter_curator_ids(
        publication, [term.finding.term for term in terms if term.finding.present]
    )
    rows = []
    for term in terms:
        curator_ids = dict.fromkeys([*supporter_ids.get(term.finding.term, []), publisher_id])
        curations = [(curator_id, publication_date) for curator_id in curator_ids]
        for finding in map_findings_to_release([term.finding], ontology):
            rows.append(HpoaExportRow(disease.pk, disease.name, finding, term.evidence_code, curations))
    return rows


def _get_supporter_curator_ids(publication: Publication, term_ids: Sequence[str]) -> dict[str, list[str]]:
    """Return, for each of `term_ids`, the named contributors who annotated the term or a descendant."""
    ontology = publication.release.ontology
    contributors = get_credits(publication.run).named_contributors
    curator_ids = [_format_curator_id(contributor.name, contributor.orcid) for contributor in contributors]
    revision_by_student = dict(publication.run.inputs.values_list("student", "target"))
    revision_ids = [revision_by_student[contributor.student_id] for contributor in contributors]
    phenotype_ids = load_phenotype_ids(revision_ids, ontology)
    contributors_by_term = ontology.build_closure_matrix(
        [phenotype_ids[revision_id] for revision_id in revision_ids]
    ).T.tocsr()

    supporter_ids = {}
    for term_id in term_ids:
        contributor_indices = get_row_indices(contributors_by_term, ontology.index[term_id]).tolist()
        supporter_ids[term_id] = [curator_ids[index] for index in contributor_indices]
    return supporter_ids


def _format_curator_id(name: str, orcid: str = "") -> str:
    """Return the identifier for HPO's `biocuration` column."""
    if orcid:
        return f"ORCID:{orcid}"
    ascii_name = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))
    return f"PHENOTATE:{ascii_name or 'contributor'}"
