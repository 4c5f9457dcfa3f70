"""The options of note mining."""

from dataclasses import dataclass
from datetime import date

from dateutil.relativedelta import relativedelta

from common.errors import DomainError
from mining.core.notes.sections import DEFAULT_SECTIONS

MAX_MONTHS = 1200


@dataclass(frozen=True)
class NoteMiningOptions:
    """The defaults are those of Shen et al. The field names are stored in `Run.options` and are API fields."""

    sections: tuple[str, ...] = DEFAULT_SECTIONS
    untitled: bool = True  # Use the text before the first heading of a note that has none of `sections`.
    months: int = 12  # The length of the window before a first mention.
    same_day: bool = True  # Include the day of the first mention in the window.
    min_patients: int = 2

    def __post_init__(self) -> None:
        if self.months > MAX_MONTHS:
            raise DomainError(f"The window can be at most {MAX_MONTHS:,} months long.")

    def compute_window(self, diagnosis_day: int) -> range:
        """Return the days whose notes give phenotypes for a first mention on `diagnosis_day`, as ordinals."""
        start_date = date.fromordinal(diagnosis_day) - relativedelta(months=self.months)
        end_day = diagnosis_day + 1 if self.same_day else diagnosis_day
        return range(start_date.toordinal(), end_day)
