"""The attributes of a finding, and the values that an HPO release offers for each."""

from functools import lru_cache

from ontology.core.ontology import ONSET_ID, Ontology

# The values of an attribute are descendants of its root term.
ATTRIBUTE_ROOTS = {
    "onset": ONSET_ID,
    "pace": "HP:0003679",
    "severity": "HP:0012824",
    "temporal": "HP:0011008",
    "spatial": "HP:0012836",
    "laterality": "HP:0012831",
}
ATTRIBUTE_LABELS = {
    "onset": "Onset",
    "pace": "Pace of progression",
    "severity": "Severity",
    "temporal": "Temporal pattern",
    "spatial": "Spatial pattern",
    "laterality": "Laterality",
}
# Laterality is a branch of spatial pattern, and pace a branch of temporal pattern, so each is tested first.
CLASSIFICATION_ORDER = ("onset", "pace", "severity", "laterality", "temporal", "spatial")
# HPO defines no order, and neither ids nor labels sort from early to late or from mild to profound.
COMMON_VALUE_NUMBERS = {
    "onset": "0030674 0003577 0003623 0410280 0003593 0011463 0003621 0003581 0011462 0003596 0003584",
    "pace": "0003680 0003676 0003677 0003678 0003682",
    "severity": "0012827 0012825 0012826 0012828 0012829",
    "temporal": "0011009 0011011 0011010 0031796 0025303 0025153",
    "spatial": "0012837 0012838 0030650 0012840 0012839",
    "laterality": "0012832 0012833 0012835 0012834",
}


def find_attribute_name(term_id: str, ontology: Ontology) -> str:
    """Return the name of the attribute of which `term_id` is a value, or an empty string."""
    for attribute_name in CLASSIFICATION_ORDER:
        if ontology.is_a(term_id, ATTRIBUTE_ROOTS[attribute_name]):
            return attribute_name
    return ""


@lru_cache(12)
def get_attribute_values(attribute_name: str, ontology: Ontology) -> tuple[list[str], list[str]]:
    """Return the term ids of an attribute's common values in clinical order, and of its other values by label."""
    root_id = ATTRIBUTE_ROOTS[attribute_name]
    descendant_ids = ontology.get_descendant_ids(root_id) if root_id in ontology else []
    value_ids = [
        term_id
        for term_id in descendant_ids
        if find_attribute_name(term_id, ontology) == attribute_name and term_id not in ATTRIBUTE_ROOTS.values()
    ]
    ordered_ids = [f"HP:{number}" for number in COMMON_VALUE_NUMBERS[attribute_name].split()]
    common_ids = [term_id for term_id in ordered_ids if term_id in value_ids]
    other_ids = [term_id for term_id in value_ids if term_id not in common_ids]
    return common_ids, other_ids
