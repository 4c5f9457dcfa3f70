"""Minimal HPO, HPOA and Mondo files. The HPO file has the syntax errors that published releases have had."""

from common.files.input_files import InputFile
from ontology.core.hpoa import HPOA_COLUMNS

HPOA_HEADER = "\t".join(HPOA_COLUMNS)
HPO_OBO = """format-version: 1.2
data-version: hp/releases/2030-01-01
synonymtypedef: layperson "layperson term"
import: missing-on-purpose.obo
ontology: hp

[Term]
id: HP:0000001
name: All

[Term]
id: HP:0000118
name: Phenotypic abnormality
is_a: HP:0000001

[Term]
id: HP:0000707
name: Abnormality of the nervous system
is_a: HP:0000118

[Term]
id: HP:0001250
name: Seizure
def: "A fit, as in Kienböck's notes." [PMID: 33093664, ISBN: 123]
alt_id: HP:0000002
synonym: "Fits" EXACT layperson []
is_a: HP:0000707

[Term]
id: HP:0001251
is_obsolete: true
replaced_by: HP_0001250

[Term]
id: HP:0000003
name: obsolete Twice replaced
is_obsolete: true
replaced_by: http://purl.obolibrary.org/obo/HP_0001251

[Term]
id: HP:0000004
name: obsolete Circular
is_obsolete: true
replaced_by: HP:0000004

[Typedef]
id: part_of
name: part of
"""
MONDO_OBO = """data-version: releases/2030-02-03

[Term]
id: MONDO:0000001
name: disease

[Term]
id: MONDO:0007947
name: Marfan syndrome
synonym: "MFS" EXACT []
synonym: "Related name" RELATED []
xref: OMIM:154700 {source="Orphanet:558/e", source="MONDO:equivalentTo"}
xref: Orphanet:558 {source="MONDO:equivalentTo"} ! Marfan
xref: OMIM:610168 {source="MONDO:relatedTo"}
is_a: MONDO:0000001 {source="DOID:14323"}

[Term]
id: MONDO:0000002
is_obsolete: true
"""


def build_obo_file(text=HPO_OBO):
    return InputFile("hp.obo", text.encode())


def build_hpoa_row(term_id="HP:0001250", frequency="", disease_name="Toy syndrome", curation_date="2020-01-01"):
    return f"OMIM:100100\t{disease_name}\t\t{term_id}\tPMID:1\tPCS\t\t{frequency}\t\t\tP\tHPO:test[{curation_date}]"


def build_hpoa_file(*rows, header=HPOA_HEADER):
    """Return an HPOA file with `rows`, or with one default row if there are none."""
    rows = rows or [build_hpoa_row()]
    lines = ["#version: 2030-01-02", header, *rows, ""]
    return InputFile("phenotype.hpoa", "\n".join(lines).encode())


def build_mondo_file(text=MONDO_OBO):
    return InputFile("mondo.obo", text.encode())
