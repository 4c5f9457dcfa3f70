"""Accuracy of the annotation importer, and the CPU time of saving and importing drafts of increasing size.

    python -m benchmarks.annotator DATA_DIRECTORY

The importer was developed against the bundled release and a release of 2024. The 2022 release in
DATA_DIRECTORY/releases is the held-out test set.
"""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from tabulate import tabulate

import benchmarks.installation  # noqa: F401

# isort: split
from rest_framework.test import APIClient

from accounts.models import User
from annotations.core.references import extract_identifier, parse_references
from annotations.services.files import import_annotation
from common.files.input_files import InputFile
from ontology.core.bundled_release import get_bundled_file
from ontology.core.ontology import Ontology
from ontology.models import Release
from ontology.services.queries import get_current_release
from ontology.services.releases import read_release
from phenotate.server.preload import preload_search_index

SAMPLED_DISEASE_COUNT = 500
TERM_COUNTS = (20, 200, 2000)
TERMS_PER_REFERENCE = 5
REQUEST_REPEAT_COUNT = 7
IMPORT_REPEAT_COUNT = 3
HPOA_REFERENCE_INDEX = 4


def measure_import_accuracy(release: Release, hpoa_text: str) -> list[str]:
    """Return the table row of `release`: how many sampled diseases and reference cells are imported correctly."""
    lines_by_disease = defaultdict(list)
    reference_cells = set()
    for line in hpoa_text.splitlines():
        cells = line.split("\t")
        if cells[0] in release.catalogue:
            lines_by_disease[cells[0]].append(line)
            reference_cells.add(cells[HPOA_REFERENCE_INDEX])
    sampled_ids = random.Random(0).sample(sorted(lines_by_disease), SAMPLED_DISEASE_COUNT)
    matching_ids = [
        disease_id for disease_id in sampled_ids if matches_catalogue(release, disease_id, lines_by_disease[disease_id])
    ]
    recognised_cells = [cell for cell in reference_cells if is_reference_cell_recognised(cell)]
    return [
        release.version,
        f"{len(matching_ids)} of {SAMPLED_DISEASE_COUNT}",
        f"{len(recognised_cells):,} of {len(reference_cells):,}",
    ]


def matches_catalogue(release: Release, disease_id: str, hpoa_lines: list[str]) -> bool:
    """Return whether importing `hpoa_lines` reproduces the profile that the separate HPOA reader built."""
    result = import_annotation(InputFile(disease_id, "\n".join(hpoa_lines).encode()), release)
    imported_findings = {(finding.term, finding.present, finding.frequency) for finding in result.content.findings}
    expected_findings = {
        (entry.term_id, entry.present, entry.frequency.text if entry.frequency else "")
        for entry in release.catalogue.get_profile(disease_id)
    }
    return imported_findings >= expected_findings


def is_reference_cell_recognised(cell: str) -> bool:
    """Return whether each distinct reference in the HPOA `cell` is parsed to one identifier."""
    keys = parse_references(cell)
    return len(keys) == len(set(cell.split(";"))) and all(map(extract_identifier, keys))


def measure_cpu_milliseconds(operation: Callable[[], object], repeat_count: int) -> float:
    """Return the median CPU time of `repeat_count` calls of `operation`."""
    durations = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        operation()
        durations.append(1000 * (time.process_time() - start_time))
    return median(durations)


def get_synonym_or_label(term_id: str, ontology: Ontology) -> str:
    synonyms = ontology.get_synonyms(term_id)
    return synonyms[0].text if synonyms else ontology.get_label(term_id)


def measure_request_times(release: Release, term_count: int) -> list[float]:
    """Return the table row for a draft of `term_count` terms. Requests include the middleware and the database."""
    user = User.objects.create_user(email=f"{term_count}@example.org", name="Benchmark", password=None)
    client = APIClient(headers={"Host": "localhost"})
    client.force_login(user)
    draft = client.post("/api/v1/annotations/", {"disease": "OMIM:154700"}).json()
    draft_url = f"/api/v1/annotations/{draft['id']}/"
    ontology = release.ontology
    term_ids = random.Random(term_count).sample(ontology.get_descendant_ids("HP:0000118"), term_count)
    findings = [
        {"term": term_id, "frequency": "7/12", "references": [f"PMID:{1 + index // TERMS_PER_REFERENCE}"]}
        for index, term_id in enumerate(term_ids)
    ]
    table_lines = ["HPO id\tTerm\tFrequency\tReference"]
    table_lines += [f"{term_id}\t{ontology.get_label(term_id)}\t7/12\tPMID:1" for term_id in term_ids]
    synonym_lines = [get_synonym_or_label(term_id, ontology) for term_id in term_ids]

    def save_draft() -> None:
        # The note differs each time, because unchanged content is not written.
        content = {"findings": findings, "notes": [f"Edit {draft['version']}"]}
        response = client.put(draft_url, {"version": draft["version"], "content": content})
        draft["version"] = response.json()["version"]

    def preview_import(lines: list[str]) -> object:
        return client.post(f"{draft_url}import/", {"text": "\n".join(lines)}).json()["content"]

    return [
        term_count,
        measure_cpu_milliseconds(save_draft, REQUEST_REPEAT_COUNT),
        measure_cpu_milliseconds(lambda: client.get(f"/annotations/{draft['id']}/"), REQUEST_REPEAT_COUNT),
        measure_cpu_milliseconds(lambda: preview_import(table_lines), IMPORT_REPEAT_COUNT),
        measure_cpu_milliseconds(lambda: preview_import(synonym_lines), IMPORT_REPEAT_COUNT),
    ]


def main(data_directory: Path) -> None:
    release = get_current_release()
    bundled_hpoa_file = InputFile.from_file(get_bundled_file("phenotype.hpoa"))
    held_out_obo_file = InputFile.from_file(data_directory / "releases" / "hp.v2022-10-05.obo.gz")
    held_out_hpoa_file = InputFile.from_file(data_directory / "releases" / "phenotype.v2022-10-05.hpoa.gz")
    accuracy_rows = [
        measure_import_accuracy(release, bundled_hpoa_file.read_text()),
        measure_import_accuracy(read_release(held_out_obo_file, held_out_hpoa_file), held_out_hpoa_file.read_text()),
    ]
    accuracy_headings = ["Release", "Diseases imported as HPOA has them", "Reference cells recognised"]
    print(tabulate(accuracy_rows, accuracy_headings), end="\n\n")
    preload_search_index()
    time_rows = [measure_request_times(release, term_count) for term_count in TERM_COUNTS]
    time_headings = ["Terms", "Save, ms of CPU", "Open the page", "Import a table", "Import synonyms"]
    print(tabulate(time_rows, time_headings, floatfmt=".0f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
