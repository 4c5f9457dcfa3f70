"""Read HPO and Mondo from OBO or OBO Graphs JSON. No other module imports pronto."""

import codecs
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import fastobo
import numpy as np
import pronto
from pronto.parsers import OboParser
from pronto.utils.meta import typechecked
from scipy import sparse

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from common.numeric.sparse_matrices import build_incidence_matrix, compute_transitive_closure
from ontology.core.identifiers import parse_disease_id, parse_term_id
from ontology.core.mondo import Mondo
from ontology.core.obographs import convert_json_to_obo
from ontology.core.ontology import PHENOTYPIC_ABNORMALITY_ID, IdStatus, Ontology

# HPO has about 20,000 terms in 10 MB, and is 17 levels deep. pronto needs 20 times a file's size in memory.
MAX_HPO_BYTES = 50 * MEGABYTE
MAX_TERM_COUNT = 100_000
MAX_DEPTH = 50
MAX_JSON_VALUE_COUNT = 10_000_000
DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d")
# A pattern and its replacement for each syntax error that occurs in published releases.
SYNTAX_REPAIRS = (
    (re.compile(rb"(PMID|ISBN|DOI|OMIM|ORCID): +(?=[^\s\"]+(?:, [^\"\n]*)?\] *$)", re.MULTILINE), rb"\1:"),
    (re.compile(rb"\n(replaced_by|consider): *\S*HP_(\d{7})"), rb"\n\1: HP:\2"),
)
# Clauses that `read_hpo` does not use. The last line never matches, so that the parser still detects truncation in it.
UNUSED_CLAUSE_PATTERN = re.compile(rb"\n(?:comment|created_by|creation_date|property_value|subset): .*(?=\n(?!\Z))")
EQUIVALENT_XREF_PATTERN = re.compile(rb"^xref: (\S+) \{[^}\n]*\"MONDO:equivalentTo\".*$", re.MULTILINE)

# The status of a retired id, and the ids that it refers to directly.
type Redirect = tuple[IdStatus, set[str]]


def read_hpo(source: InputFile) -> Ontology:
    """Parse the HPO file `source`. Raise `FileFormatError` if it is malformed, too large or another ontology."""
    # pronto checks argument types at run time in every accessor, unless disabled as in its parser.
    with _translate_parser_errors(source), typechecked.disabled():
        graph = _parse_hpo_graph(source)
        all_terms = sorted((term for term in graph.terms() if term.id.startswith("HP:")), key=attrgetter("id"))
        current_terms = [term for term in all_terms if not term.obsolete]
        term_ids = [term.id for term in current_terms]
        if PHENOTYPIC_ABNORMALITY_ID not in term_ids:
            raise FileFormatError(source.name, "this is not HPO: it lacks the term Phenotypic abnormality.")
        parents = _build_parent_matrix(current_terms)
        synonym_rows = [_list_synonym_rows(term) for term in current_terms]
    _check_hierarchy_depth(source, term_ids, parents)
    return Ontology(
        version=_parse_version(source, graph.metadata.data_version),
        ids=term_ids,
        labels=[(term.name or "").strip() or term.id for term in current_terms],
        definitions=[str(term.definition or "") for term in current_terms],
        synonym_rows=synonym_rows,
        xrefs=[sorted(xref.id for xref in term.xrefs) for term in current_terms],
        retired=_resolve_retired_ids(_collect_redirects(all_terms), set(term_ids)),
        obsolete_count=len(all_terms) - len(current_terms),
        parents=parents,
        ancestors=compute_transitive_closure(parents),
    )


def _parse_hpo_graph(source: InputFile) -> pronto.Ontology:
    data = _prepare_obo(source)
    if len(data) > MAX_HPO_BYTES or data.count(b"[Term]") > MAX_TERM_COUNT:
        limits = f"{MAX_TERM_COUNT:,} terms or {MAX_HPO_BYTES // MEGABYTE} MB as OBO"
        raise FileFormatError(source.name, f"this is too large to be HPO. The limit is {limits}.")
    # Parsing time is proportional to the input. A blank line replaces each clause, to preserve line numbers in errors.
    data = UNUSED_CLAUSE_PATTERN.sub(b"\n", data)
    # With another `import_depth`, pronto would fetch any URL or path that an `import:` line names.
    graph = pronto.Ontology(import_depth=0, threads=1)
    OboParser(graph).parse_from(io.BytesIO(data), threads=1)
    return graph


def _build_parent_matrix(terms: list[pronto.Term]) -> sparse.csr_array:
    """Return a boolean matrix whose row i marks the parents of `terms[i]` among `terms`."""
    index_by_id = {term.id: index for index, term in enumerate(terms)}
    rows = []
    for term in terms:
        parents = term.superclasses(distance=1, with_self=False)
        rows.append(sorted(index_by_id[parent.id] for parent in parents if parent.id in index_by_id))
    return build_incidence_matrix(rows, len(terms))


def _check_hierarchy_depth(source: InputFile, term_ids: list[str], parents: sparse.csr_array) -> None:
    """Raise `FileFormatError` if a term has a chain of `MAX_DEPTH` ancestors, which includes any cycle."""
    has_longer_chain = np.ones(len(term_ids), bool)
    for _ in range(MAX_DEPTH):
        has_longer_chain = parents @ has_longer_chain
    if has_longer_chain.any():
        term_id = term_ids[has_longer_chain.argmax()]
        raise FileFormatError(source.name, f"the ancestors of {term_id} form a cycle, or more than {MAX_DEPTH} levels.")


def _list_synonym_rows(term: pronto.Term) -> list[list[str]]:
    """Return the sorted text, scope and type of each synonym of `term` that is not obsolete."""
    rows = []
    for synonym in term.synonyms:
        synonym_type = synonym.type
        type_id = synonym_type.id if synonym_type else ""
        if type_id != "obsolete_synonym":
            rows.append([synonym.description, synonym.scope or "RELATED", type_id])
    return sorted(rows)


def _collect_redirects(terms: list[pronto.Term]) -> dict[str, Redirect]:
    """Return the redirect of each alternative id and obsolete term in `terms`.

    `replaced_by` is a curator's statement about that specific id, so it takes precedence over another term's `alt_id`.
    """
    obsolete_terms = [term for term in terms if term.obsolete]
    current_terms = [term for term in terms if not term.obsolete]
    redirects: dict[str, Redirect] = {}
    for term in obsolete_terms + current_terms:
        for alternative_id in term.alternate_ids:
            redirects[alternative_id] = (IdStatus.ALTERNATIVE, {term.id})
    for term in obsolete_terms:
        # pronto's public accessors fail on a successor that is itself an alternative id.
        term_data = term._data()
        if term_data.replaced_by:
            redirects[term.id] = (IdStatus.REPLACED, set(term_data.replaced_by))
        elif term.id not in redirects:
            redirects[term.id] = (IdStatus.OBSOLETE, set(term_data.consider))
    return redirects


def _resolve_retired_ids(redirects: dict[str, Redirect], current_ids: set[str]) -> dict[str, tuple[str, list[str]]]:
    """Follow `redirects` to `current_ids`, and return `Ontology.retired`. An id without one successor is obsolete."""

    def find_successors(raw_id: str, visited_ids: frozenset[str]) -> set[str]:
        term_id = parse_term_id(raw_id) or raw_id
        if term_id in current_ids:
            return {term_id}
        if term_id in visited_ids or len(visited_ids) > MAX_DEPTH:
            return set()
        status, target_ids = redirects.get(term_id, (IdStatus.UNKNOWN, set()))
        # `consider` is a suggestion for the id that states it, so it applies only at the start of a chain.
        if visited_ids and status == IdStatus.OBSOLETE:
            return set()
        visited_ids |= {term_id}
        return {successor_id for target_id in target_ids for successor_id in find_successors(target_id, visited_ids)}

    retired = {}
    for term_id in sorted(redirects.keys() - current_ids):
        successor_ids = sorted(find_successors(term_id, frozenset()))
        status = redirects[term_id][0] if len(successor_ids) == 1 else IdStatus.OBSOLETE
        retired[term_id] = (status.value, successor_ids)
    return retired


def read_mondo(source: InputFile) -> Mondo:
    """Parse the Mondo file `source`. Raise `FileFormatError` if it is malformed or another ontology.

    Only a small part of this large ontology is needed, so it is streamed with fastobo, the parser that pronto uses.
    """
    with _translate_parser_errors(source):
        # fastobo's Python API drops xref qualifiers, so each equivalence is rewritten as a property.
        data = EQUIVALENT_XREF_PATTERN.sub(rb"property_value: skos:exactMatch \1", _prepare_obo(source))
        frames: Any = fastobo.iter(io.BytesIO(data), threads=1)
        data_versions = (clause.raw_value() for clause in frames.header() if clause.raw_tag() == "data-version")
        version = _parse_version(source, next(data_versions, None))
        mondo = Mondo(version, names={}, synonyms={}, parents={}, equivalents={})
        for frame in frames:
            if str(frame.id).startswith("MONDO:"):
                _add_disease(mondo, frame)
    if not mondo.names:
        raise FileFormatError(source.name, "this is not Mondo: it has no MONDO terms.")
    parent_ids = set().union(*mondo.parents.values())
    if undefined_ids := parent_ids - mondo.names.keys():
        raise FileFormatError(source.name, f"{min(undefined_ids)} is used but not defined. Is the file truncated?")
    return mondo


def _add_disease(mondo: Mondo, frame: Any) -> None:
    """Add the disease of the OBO term `frame` to `mondo`, unless it is obsolete."""
    concept_id = str(frame.id)
    name = concept_id
    synonyms = []
    parent_ids = []
    equivalent_ids = set()
    for clause in frame:
        match clause.raw_tag():
            case "is_obsolete" if clause.obsolete:
                return
            case "name":
                name = clause.name.strip()
            case "synonym" if clause.synonym.scope == "EXACT":
                synonyms.append(clause.synonym.desc)
            case "is_a" if str(clause.term).startswith("MONDO:"):
                parent_ids.append(str(clause.term))
            case "property_value" if str(clause.property_value.relation) == "skos:exactMatch":
                equivalent_ids.add(parse_disease_id(str(clause.property_value.value)))
    mondo.names[concept_id] = name
    mondo.synonyms[concept_id] = synonyms
    mondo.parents[concept_id] = parent_ids
    mondo.equivalents[concept_id] = sorted(filter(None, equivalent_ids))


def _prepare_obo(source: InputFile) -> bytes:
    """Return `source` as OBO with Unix line endings and `SYNTAX_REPAIRS` applied.

    OBO and JSON are UTF-8 by definition, so the encoding is not detected.
    """
    data = source.data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip()
    if data.startswith(b"{"):
        data = _convert_json_source(source.name, data)
    if b"\0" in data:
        raise FileFormatError(source.name, "this is not UTF-8 text.")
    for pattern, replacement in SYNTAX_REPAIRS:
        data = pattern.sub(replacement, data)
    return data + b"\n"


def _convert_json_source(file_name: str, data: bytes) -> bytes:
    estimated_value_count = data.count(b",") + data.count(b"{") + data.count(b"[")
    if estimated_value_count > MAX_JSON_VALUE_COUNT:
        raise FileFormatError(file_name, f"the JSON has more than {MAX_JSON_VALUE_COUNT:,} values. Load the OBO file.")
    try:
        return convert_json_to_obo(data)
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = "this is not valid OBO Graphs JSON. Is the file truncated, or in another format?"
        raise FileFormatError(file_name, cause, line=getattr(error, "lineno", None)) from error


def _parse_version(source: InputFile, data_version: str | None) -> str:
    """Return the date in `data_version`, or else its first 40 characters."""
    if not data_version:
        raise FileFormatError(source.name, "the file has no data-version header.")
    match = DATE_PATTERN.search(data_version)
    return match[0] if match else data_version[:40]


@contextmanager
def _translate_parser_errors(source: InputFile) -> Iterator[None]:
    """Suppress the parser's warnings, and raise its exceptions as `FileFormatError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SyntaxError as error:
        cause = "this is not valid OBO. Is the file truncated, or in another format?"
        raise FileFormatError(source.name, cause, line=error.lineno) from error
    except KeyError as error:
        raise FileFormatError(source.name, f"{error} is used but not defined. Is the file truncated?") from error
    except (ValueError, TypeError, OSError) as error:
        cause = f"the ontology cannot be read ({str(error)[:200]}). Is the file truncated?"
        raise FileFormatError(source.name, cause) from error
