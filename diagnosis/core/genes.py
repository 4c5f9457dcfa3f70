"""Reads the gene-disease associations of the bundled release."""

import re
from dataclasses import dataclass

from ontology.core.bundled_release import get_bundled_file

GENE_ROW_PATTERN = re.compile(rb"^(\d+)\t.*\t(\w+:\d+)\r?$", re.MULTILINE)
DISEASE_ROW_PATTERN = re.compile(rb"\n(\w+:\d+)\t")


@dataclass(frozen=True)
class GeneAnnotations:
    disease_ids_by_gene: dict[str, list[str]]  # By NCBI gene id.
    # Diseases with no known gene. One that is newer than the bundled release is not included, because nearly all
    # new entries have a gene.
    unsolved_disease_ids: frozenset[str]


def read_bundled_genes() -> GeneAnnotations:
    associations = set(GENE_ROW_PATTERN.findall(get_bundled_file("genes_to_phenotype.txt").read_bytes()))
    disease_ids_by_gene: dict[str, list[str]] = {}
    for gene_id, disease_id in sorted(associations):
        disease_ids_by_gene.setdefault(gene_id.decode(), []).append(disease_id.decode())
    encoded_ids = set(DISEASE_ROW_PATTERN.findall(get_bundled_file("phenotype.hpoa").read_bytes()))
    annotated_ids = frozenset(disease_id.decode() for disease_id in encoded_ids)
    return GeneAnnotations(disease_ids_by_gene, annotated_ids.difference(*disease_ids_by_gene.values()))
