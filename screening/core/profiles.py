"""Matching an extract's features to the phenotypes in a disease's profile."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ontology.core.ontology import Ontology
from screening.core.store import ExtractStore

UNKNOWN_FREQUENCY_PRIOR = 0.5
# A code for a related term, or a phecode that groups several terms, is weaker evidence than the term's exact code.
PARENT_WEIGHT = 0.4
DESCENDANT_WEIGHT = 0.8
PHECODE_WEIGHT = 0.7
# A term with more descendants, such as "Abnormality of the skin", is too general to imply each of them.
MAX_DESCENDANTS = 60
SNOMED_PREFIX = "SNOMEDCT_US:"
# `_normalise_name` in SQL. It also removes SNOMED's semantic tag and ICD's "unspecified".
NORMALISED_NAME_SQL = r"""
    trim(regexp_replace(regexp_replace(lower(name), ' \((finding|disorder|situation)\)$|\bunspecified\b', '', 'g'),
        '[^\pL\pN]+', ' ', 'g'))"""


@dataclass(frozen=True)
class ProfileSign:
    """The profile term that a feature matches, and the prior probability that the feature is a sign."""

    term_id: str
    label: str
    prior: float


def match_profile_features(
    store: ExtractStore,
    frequencies_by_term: Mapping[str, float | None],
    ontology: Ontology,
    icd_codes_by_term: Mapping[str, Sequence[str]],
) -> dict[int, ProfileSign]:
    """Return the sign with the highest prior for each matching feature index.

    A feature matches by SNOMED code, ICD code, HPO id, label or exact synonym.
    """
    keyed_signs: list[tuple[str, ProfileSign]] = []
    for term_id, frequency in frequencies_by_term.items():
        label = ontology.get_label(term_id)
        prior = UNKNOWN_FREQUENCY_PRIOR if frequency is None else 0.2 + 0.6 * frequency
        for related_id, weight in _get_related_term_weights(term_id, ontology).items():
            direct_sign = ProfileSign(term_id, label, prior * weight)
            keyed_signs += [(key, direct_sign) for key in _build_term_keys(related_id, ontology)]
            phecode_sign = ProfileSign(term_id, label, prior * (weight * PHECODE_WEIGHT))
            keyed_signs += [(_build_icd_key(code), phecode_sign) for code in icd_codes_by_term.get(related_id, ())]
    if not keyed_signs:
        return {}
    matches = _find_features_by_key(store, [key for key, _ in keyed_signs])
    feature_signs = [(feature_index, keyed_signs[key_index][1]) for feature_index, key_index in matches]
    # A later item overwrites an earlier one, so the highest prior remains.
    return dict(sorted(feature_signs, key=lambda feature_sign: feature_sign[1].prior))


def _get_related_term_weights(term_id: str, ontology: Ontology) -> dict[str, float]:
    """Return the weight of `term_id`, its parents and its descendants, except through a term that is too general."""
    weights = {}
    for parent_id in ontology.get_parent_ids(term_id):
        if len(ontology.get_descendant_ids(parent_id)) <= MAX_DESCENDANTS:
            weights[parent_id] = PARENT_WEIGHT
    descendant_ids = ontology.get_descendant_ids(term_id)
    if len(descendant_ids) <= MAX_DESCENDANTS:
        weights |= dict.fromkeys(descendant_ids, DESCENDANT_WEIGHT)
    weights[term_id] = 1.0
    return weights


def _build_term_keys(term_id: str, ontology: Ontology) -> list[str]:
    """Return the lookup keys of the label, exact synonyms, id and SNOMED codes of `term_id`."""
    names = [ontology.get_label(term_id)]
    for synonym in ontology.get_synonyms(term_id):
        if synonym.scope == "EXACT" and synonym.kind != "abbreviation":
            names.append(synonym.text)
    codes = [term_id]
    for cross_reference in ontology.xrefs[ontology.index[term_id]]:
        if cross_reference.startswith(SNOMED_PREFIX):
            codes.append(cross_reference.removeprefix(SNOMED_PREFIX))
    return [f"name {_normalise_name(name)}" for name in names] + [f"code {code}" for code in codes]


def _build_icd_key(icd_code: str) -> str:
    # A numeric ICD-9 code retains its dot, because without it the code could belong to any vocabulary.
    normalised_code = icd_code.replace(".", "") if icd_code[0].isalpha() else icd_code
    return f"code {normalised_code}"


def _normalise_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _find_features_by_key(store: ExtractStore, keys: Sequence[str]) -> list[tuple[int, int]]:
    """Return (feature index, index into `keys`) for each match, in the order of `keys`."""
    with store.open_database() as database:
        database.register("lookup_keys", {"key": np.array(keys, object), "key_index": np.arange(len(keys))})
        return database.execute(rf"""
            SELECT DISTINCT feature, key_index FROM lookup_keys JOIN (
                SELECT feature, 'name ' || CASE WHEN is_text THEN name ELSE {NORMALISED_NAME_SQL} END AS key
                FROM features
                UNION ALL
                SELECT feature, 'code ' || regexp_replace(upper(unnest([source, standard])), '^([A-Z]\w+)\.', '\1')
                FROM codes WHERE coalesce(vocabulary, '') NOT IN ('RxNorm', 'CVX', 'LOINC', 'NDC', 'CPT4', 'HCPCS')
                    AND NOT regexp_matches(field, 'drug|medicat|immuni')
            ) USING (key) ORDER BY key_index""").fetchall()
