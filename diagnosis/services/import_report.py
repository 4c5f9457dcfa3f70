"""Builds the report that `Cohort.report` stores."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from diagnosis.core.cohort import SMALL_COUNT_THRESHOLD, CohortPatients, ImportCounts, mask_small_count
from diagnosis.core.patients import sanitise_text
from ontology.models import Release

MAX_LIST_LENGTH = 200


def build_import_report(
    patients: CohortPatients, counts: ImportCounts, skipped_files: Sequence[str], release: Release
) -> dict[str, Any]:
    """Return a JSON summary of what an import stored and omitted, with small patient counts masked."""
    catalogue = release.catalogue
    patient_counts = dict(zip(patients.diseases, patients.diagnoses.sum(axis=0).tolist(), strict=True))
    names_by_id = {
        disease_id: catalogue.get_disease_name(disease_id) if disease_id in catalogue else name or disease_id
        for disease_id, name in patients.diseases.items()
    }

    def get_sort_key(disease_id: str) -> tuple[int, str]:
        # Masked counts sort as equal, since their order would disclose them.
        patient_count = patient_counts[disease_id]
        visible_count = patient_count if patient_count >= SMALL_COUNT_THRESHOLD else 0
        return -visible_count, names_by_id[disease_id]

    return {
        "release": release.version,
        "patients": mask_small_count(len(patients)),
        "diseases": len(patient_counts),
        "diseases_outside_hpoa": len([disease_id for disease_id in patient_counts if disease_id not in catalogue]),
        "phenotypes": len(patients.term_ids),
        "groups": len(set(patients.groups) - {""}),
        "by_disease": [
            {
                "id": disease_id,
                "name": names_by_id[disease_id],
                "patients": mask_small_count(patient_counts[disease_id]),
            }
            for disease_id in sorted(patient_counts, key=get_sort_key)[:MAX_LIST_LENGTH]
        ],
        "left_out": _serialize_reasons(counts.omitted_patients),
        "ignored": _serialize_reasons(counts.ignored_terms),
        "ignored_count": len(counts.ignored_terms),
        "replaced": _serialize_reasons(counts.replaced_terms),
        "skipped_files": list(map(sanitise_text, skipped_files[:MAX_LIST_LENGTH])),
    }


def _serialize_reasons(patient_counts: Counter[str]) -> list[dict[str, str]]:
    return [
        {"reason": reason, "patients": mask_small_count(patient_count)}
        for reason, patient_count in sorted(patient_counts.most_common(MAX_LIST_LENGTH))
    ]
