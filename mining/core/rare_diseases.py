"""Decide which diseases are rare.

Shen et al. used GARD's list. HPO's catalogue also has common conditions with an OMIM entry, such as obesity.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.related_diseases import compute_series_key
from ontology.core.catalogue import Catalogue
from ontology.core.disease_equivalence import normalise_disease_name
from ontology.core.mondo import Mondo

NON_MENDELIAN_INHERITANCE_ID = "HP:0001426"
NO_PROFILE_CATEGORY = "No profile"
TRAIT_NAME_PATTERN = re.compile(
    r"susceptib|resistance to|protection against|quantitative trait|variation in|blood group", re.IGNORECASE
)
# Common conditions with an OMIM entry, which the other rules of `is_rare` would accept.
COMMON_DISEASES = {
    "OMIM:114480": "Breast cancer",
    "OMIM:114500": "Colorectal cancer",
    "OMIM:115430": "Carpal tunnel syndrome",
    "OMIM:125853": "Type 2 diabetes",
    "OMIM:127750": "Lewy body dementia",
    "OMIM:133239": "Esophageal cancer",
    "OMIM:137580": "Tourette syndrome",
    "OMIM:137760": "Primary open angle glaucoma",
    "OMIM:143500": "Gilbert syndrome",
    "OMIM:156000": "Meniere disease",
    "OMIM:158280": "Motion sickness",
    "OMIM:170900": "Pernicious anemia",
    "OMIM:176807": "Prostate cancer",
    "OMIM:184700": "Polycystic ovary syndrome",
    "OMIM:222100": "Type 1 diabetes",
    "OMIM:603956": "Cervical cancer",
    "OMIM:604715": "Orthostatic intolerance",
    "OMIM:608089": "Endometrial cancer",
}


@dataclass(frozen=True, eq=False)
class DiseaseLexicon:
    """Diseases and their names. A group of equivalent diseases is identified by the id of one member."""

    catalogue: Catalogue
    names_by_disease: Mapping[str, Sequence[str]]  # The label is first.
    group_by_disease: Mapping[str, str]
    mondo: Mondo | None = None

    @cached_property
    def _members_by_group(self) -> dict[str, list[str]]:
        members_by_group = defaultdict(list)
        for disease_id, group_id in self.group_by_disease.items():
            members_by_group[group_id].append(disease_id)
        return members_by_group

    @cached_property
    def _terms_by_series_key(self) -> dict[str, list[tuple[str, str]]]:
        """The (name, term id) of each exact name of a phenotype, indexed by `compute_series_key`."""
        ontology = self.catalogue.ontology
        terms_by_key = defaultdict(list)
        for term_index in ontology.is_phenotype.nonzero()[0].tolist():
            exact_synonyms = [text for text, scope, _ in ontology.synonym_rows[term_index] if scope == "EXACT"]
            for name in (ontology.labels[term_index], *exact_synonyms):
                terms_by_key[compute_series_key(name)].append((name, ontology.ids[term_index]))
        return terms_by_key

    def get_label(self, disease_id: str) -> str:
        return self.names_by_disease[disease_id][0]

    def get_equivalent_ids(self, disease_id: str) -> list[str]:
        """Return the members of the group of `disease_id`, including itself."""
        return self._members_by_group[self.group_by_disease[disease_id]]

    def find_name_terms(self, disease_id: str) -> frozenset[str]:
        """Return the terms that only name the disease, as Rod-cone dystrophy names Retinitis pigmentosa 4."""
        names = (name for member_id in self.get_equivalent_ids(disease_id) for name in self.names_by_disease[member_id])
        series_keys = filter(None, map(compute_series_key, names))
        return frozenset(term_id for key in series_keys for _, term_id in self._terms_by_series_key.get(key, ()))

    def is_rare(self, disease_id: str, mention_text: str) -> bool:
        """Return whether `mention_text`, which is a name of `disease_id`, denotes a rare disease.

        Orphanet lists only rare diseases. A disease that only OMIM or DECIPHER lists is rare unless it is a trait or
        multifactorial, or `mention_text` names a phenotype: "hypercholesterolemia" seldom means the recessive disease.
        """
        member_ids = self.get_equivalent_ids(disease_id)
        prefixes = self._get_catalogue_prefixes(member_ids)
        if not prefixes or COMMON_DISEASES.keys() & member_ids:
            return False
        # Mondo also equates grouping classes such as "alopecia" with Orphanet's groups, which have no profile.
        if "ORPHA" in prefixes and any(member_id in self.catalogue for member_id in member_ids):
            return True
        if TRAIT_NAME_PATTERN.search(self.get_label(disease_id)) or self._is_phenotype_name(mention_text):
            return False
        return not any(map(self._is_non_mendelian, member_ids))

    def compute_main_organ_system(self, disease_id: str) -> str:
        """Return the name of the organ system with the most terms in the profiles of the disease's group."""
        catalogue = self.catalogue
        ontology = catalogue.ontology
        term_counts = Counter[str]()
        for member_id in self.get_equivalent_ids(disease_id):
            if member_id in catalogue:
                term_indices = get_row_indices(catalogue.phenotype_matrix, catalogue.index[member_id]).tolist()
                term_counts.update(ontology.get_organ_system_name(ontology.ids[index]) for index in term_indices)
        return max(sorted(term_counts), key=term_counts.__getitem__, default=NO_PROFILE_CATEGORY)

    def _get_catalogue_prefixes(self, disease_ids: list[str]) -> set[str]:
        """Return the prefixes, other than MONDO, of `disease_ids` and of their equivalents in Mondo."""
        all_ids = list(disease_ids)
        if mondo := self.mondo:
            for disease_id in disease_ids:
                if disease_id in mondo.concept_by_disease_id:
                    all_ids += mondo.equivalents[mondo.concept_by_disease_id[disease_id]]
        return {disease_id.partition(":")[0] for disease_id in all_ids} - {"MONDO"}

    def _is_phenotype_name(self, text: str) -> bool:
        terms = self._terms_by_series_key.get(compute_series_key(text), ())
        return any(normalise_disease_name(name) == normalise_disease_name(text) for name, _ in terms)

    def _is_non_mendelian(self, disease_id: str) -> bool:
        term_ids = (entry.term_id for entry in self.catalogue.get_profile(disease_id) if entry.present)
        return any(self.catalogue.ontology.is_a(term_id, NON_MENDELIAN_INHERITANCE_ID) for term_id in term_ids)
