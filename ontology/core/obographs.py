"""Convert OBO Graphs JSON to OBO, because pronto's JSON reader drops synonym types and `consider`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ontology.core.identifiers import parse_disease_id

PURL_PATTERN = re.compile(r"https?://purl\.obolibrary\.org/obo/([A-Z]+)_(\d+)")
CURIE_PATTERN = re.compile(r"[A-Za-z][\w-]*:[\w.-]+", re.ASCII)
DISEASE_URL_PATTERN = re.compile(r"(omim)\.org/entry/(\d+)$|\b(Orphanet|DECIPHER)[:_/](\d+)$", re.IGNORECASE)
SYNONYM_TYPES = ("layperson", "abbreviation", "uk_spelling", "plural_form", "obsolete_synonym")
SCOPE_BY_PREDICATE = {"hasExactSynonym": "EXACT", "hasBroadSynonym": "BROAD", "hasNarrowSynonym": "NARROW"}
TAG_BY_PREDICATE = {"hasAlternativeId": "alt_id", "IAO_0100001": "replaced_by", "consider": "consider"}


def convert_json_to_obo(data: bytes) -> bytes:
    """Return the classes and is-a edges of the first graph in the JSON document `data`, as OBO."""
    graph = json.loads(data)["graphs"][0]
    parent_ids_by_iri = defaultdict(list)
    for edge in graph.get("edges", []):
        if edge["pred"] == "is_a" and PURL_PATTERN.fullmatch(edge["obj"]):
            parent_ids_by_iri[edge["sub"]].append(_convert_iri_to_curie(edge["obj"]))
    lines = [f"data-version: {_escape_obo_text(graph['meta']['version'])}"]
    lines += [f'synonymtypedef: {name} "{name}"' for name in SYNONYM_TYPES]
    for node in graph["nodes"]:
        if node.get("type") == "CLASS" and PURL_PATTERN.fullmatch(node["id"]):
            lines += ["", "[Term]", *_iter_node_clauses(node)]
            lines += [f"is_a: {parent_id}" for parent_id in parent_ids_by_iri[node["id"]]]
    return "\n".join(lines).encode()


def _iter_node_clauses(node: dict[str, Any]) -> Iterator[str]:
    metadata = node.get("meta", {})
    yield f"id: {_convert_iri_to_curie(node['id'])}"
    if node.get("lbl"):
        yield f"name: {_escape_obo_text(node['lbl'])}"
    if "definition" in metadata:
        yield f'def: "{_escape_obo_text(metadata["definition"]["val"])}" []'
    if metadata.get("deprecated"):
        yield "is_obsolete: true"
    for synonym in metadata.get("synonyms", []):
        yield _format_synonym_clause(synonym)
    for xref in metadata.get("xrefs", []):
        if CURIE_PATTERN.fullmatch(xref["val"]):
            yield f"xref: {xref['val']}"
    yield from _iter_property_clauses(metadata.get("basicPropertyValues", []))


def _format_synonym_clause(synonym: dict[str, Any]) -> str:
    qualifiers = SCOPE_BY_PREDICATE.get(synonym["pred"], "RELATED")
    synonym_type = _get_local_name(synonym.get("synonymType", ""))
    if synonym_type in SYNONYM_TYPES:
        qualifiers += f" {synonym_type}"
    return f'synonym: "{_escape_obo_text(synonym["val"])}" {qualifiers} []'


def _iter_property_clauses(properties: list[dict[str, Any]]) -> Iterator[str]:
    """Yield a clause for each of `properties` that names an alternative id, a successor or an equivalent disease."""
    for property_value in properties:
        predicate = _get_local_name(property_value["pred"])
        target = _convert_iri_to_curie(property_value.get("val", ""))
        if predicate in TAG_BY_PREDICATE and CURIE_PATTERN.fullmatch(target):
            yield f"{TAG_BY_PREDICATE[predicate]}: {target}"
        elif predicate == "exactMatch" and (match := DISEASE_URL_PATTERN.search(target)):
            prefix, number = filter(None, match.groups())
            disease_id = parse_disease_id(f"{prefix}:{number}")
            yield f'xref: {disease_id} {{source="MONDO:equivalentTo"}}'


def _convert_iri_to_curie(iri: str) -> str:
    return PURL_PATTERN.sub(r"\1:\2", iri)


def _get_local_name(iri: str) -> str:
    return re.split("[#/]", iri)[-1]


def _escape_obo_text(text: str) -> str:
    return re.sub(r'[\\"{!]', r"\\\g<0>", text).replace("\n", r"\n").replace("\r", "")
