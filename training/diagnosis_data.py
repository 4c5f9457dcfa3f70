"""Loads published patients, and the knowledge base for each weight set of the `likelihood` method."""

from dataclasses import dataclass
from pathlib import Path

from common.files.input_files import InputFile
from diagnosis.core.cohort import build_cohort
from diagnosis.core.disease_matrices import build_disease_matrices
from diagnosis.core.genes import read_bundled_genes
from diagnosis.core.knowledge_base import KnowledgeBase, build_knowledge_base
from diagnosis.core.patient_files import PatientFileReader
from diagnosis.core.patients import PatientRecord
from ontology.core.bundled_release import get_bundled_file
from ontology.core.hpoa import read_hpoa
from ontology.core.importers import read_hpo, read_mondo


@dataclass(frozen=True)
class DiagnosisDataset:
    dev_records: list[PatientRecord]  # From publications that HPOA does not cite.
    cohort_records: list[PatientRecord]
    unanswerable_records: list[PatientRecord]  # Their diseases have neither a profile nor a cohort patient.
    knowledge_bases: dict[str, KnowledgeBase]  # By weight set name.


def read_records(data_directory: Path, split_name: str) -> list[PatientRecord]:
    return list(PatientFileReader().read_file(data_directory / "patients" / f"{split_name}.jsonl"))


def read_dataset(data_directory: Path) -> DiagnosisDataset:
    ontology = read_hpo(InputFile.from_file(get_bundled_file("hp.obo")))
    catalogue = read_hpoa(InputFile.from_file(get_bundled_file("phenotype.hpoa")), ontology)
    mondo = read_mondo(InputFile.from_file(data_directory / "releases/mondo-subset.obo.gz"))
    genes = read_bundled_genes()
    cohort_records = read_records(data_directory, "reference")
    cohort, _ = build_cohort(cohort_records, ontology)
    mondo_matrices = build_disease_matrices(catalogue, mondo, genes)
    return DiagnosisDataset(
        dev_records=read_records(data_directory, "dev"),
        cohort_records=cohort_records,
        unanswerable_records=read_records(data_directory, "dev-unanswerable"),
        knowledge_bases={
            "starter": build_knowledge_base(build_disease_matrices(catalogue, None, genes)),
            "mondo": build_knowledge_base(mondo_matrices),
            "cohort": build_knowledge_base(mondo_matrices, cohorts=[cohort]),
        },
    )
