"""A study's patient groups, its training options and the sample sizes that training requires."""

from dataclasses import dataclass

from common.errors import DomainError
from screening.core import selection
from screening.core.svm import ENCODINGS

NO_MENTION = "no_mention"
MENTION = "mention"
CODED_OR_TESTED = "coded_or_tested"
KNOWN_CASE = "known_case"
GROUPS = (NO_MENTION, MENTION, CODED_OR_TESTED, KNOWN_CASE)

DEFAULT_METHOD = "likelihood"
METHODS = (DEFAULT_METHOD, "svm")
ENCODING_CHOICES = (*ENCODINGS, "search")
DEFAULT_LIST_SIZE = 100
MAX_LIST_SIZE = 2000
MAX_GAMMA = 100
MIN_CONTROLS = 20
# Each half of a cross-validation needs enough cases for a feature to pass the filter.
MIN_CROSS_VALIDATION_CASES = 2 * selection.MIN_CASES


@dataclass(frozen=True)
class TrainingOptions:
    """The field names are stored, as the keys of `Run.options`."""

    method: str = DEFAULT_METHOD
    encoding: str = "log"
    gamma: float | None = None
    list_size: int = DEFAULT_LIST_SIZE

    def __post_init__(self) -> None:
        if self.gamma is not None and not 0 < self.gamma <= MAX_GAMMA:
            raise DomainError(f"Gamma must be above 0 and at most {MAX_GAMMA}.")
        if not 0 < self.list_size <= MAX_LIST_SIZE:
            raise DomainError(f"The list size must be from 1 to {MAX_LIST_SIZE:,} patients.")


def validate_sample_size(method: str, *, case_count: int, patient_count: int, has_profile: bool) -> None:
    """Raise `DomainError` if `method` cannot train on so few cases or controls."""
    noun = "case" if case_count == 1 else "cases"
    cause = f"Too few cases: the study has {case_count} known {noun}"
    if method == "svm" and case_count < MIN_CROSS_VALIDATION_CASES:
        raise DomainError(
            f"{cause}, and svm needs at least {MIN_CROSS_VALIDATION_CASES}. Use likelihood, which needs fewer."
        )
    if case_count < selection.MIN_CASES and not has_profile:
        raise DomainError(
            f"{cause}. It needs at least {selection.MIN_CASES}, "
            "or a disease whose profile matches some of the extract’s codes or words."
        )
    control_count = patient_count - case_count
    if control_count < MIN_CONTROLS:
        raise DomainError(f"Only {control_count} patients are not known cases. Screening needs {MIN_CONTROLS}.")
