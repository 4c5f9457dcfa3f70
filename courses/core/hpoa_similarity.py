"""Detecting an annotation that matches a public HPOA profile more closely than a literature review would."""

from collections.abc import Mapping
from dataclasses import dataclass

MIN_SHARED_TERMS = 12
MIN_PRECISION = 0.9  # The fraction of the student's terms that are in the profile.
MIN_RECALL = 0.5  # The fraction of the profile's terms that the student has.
MIN_SHARED_FRACTIONS = 4


@dataclass(frozen=True)
class ProfileSimilarity:
    student_term_count: int
    profile_term_count: int
    shared_term_count: int
    shared_fractions: dict[str, str]  # Frequencies such as "3/7" that are identical in both, by term.

    @property
    def is_probable_copy(self) -> bool:
        has_same_terms = (
            self.shared_term_count >= MIN_SHARED_TERMS
            and self.shared_term_count >= MIN_PRECISION * self.student_term_count
            and self.shared_term_count >= MIN_RECALL * self.profile_term_count
        )
        return has_same_terms or len(self.shared_fractions) >= MIN_SHARED_FRACTIONS


def compute_profile_similarity(
    student_frequencies: Mapping[str, str], profile_frequencies: Mapping[str, str]
) -> ProfileSimilarity:
    """Return the overlap of two mappings from present phenotypes to frequencies.

    Only frequencies written as fractions are compared, because frequency bands often agree by coincidence.
    """
    shared_terms = student_frequencies.keys() & profile_frequencies.keys()
    shared_fractions = {}
    for term in sorted(shared_terms):
        frequency = student_frequencies[term]
        if "/" in frequency and frequency == profile_frequencies[term]:
            shared_fractions[term] = frequency
    return ProfileSimilarity(
        student_term_count=len(student_frequencies),
        profile_term_count=len(profile_frequencies),
        shared_term_count=len(shared_terms),
        shared_fractions=shared_fractions,
    )
