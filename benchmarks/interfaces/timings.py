"""Wall and CPU timings, and the tables that report them."""

from dataclasses import dataclass
from statistics import median
from typing import Self

from tabulate import tabulate

SLOWEST_REQUEST_COUNT = 15
REQUEST_TARGET_MILLISECONDS = 200
COMMAND_TARGET_SECONDS = 1.5


@dataclass(frozen=True)
class Duration:
    wall: float
    cpu: float


@dataclass(frozen=True)
class Timing:
    """The first run, and the median of any later runs. A request also has its HTTP `status`."""

    first: Duration
    later: Duration | None
    status: int | None = None

    @classmethod
    def from_durations(cls, durations: list[Duration], status: int | None = None) -> Self:
        first, *later_runs = durations
        if not later_runs:
            return cls(first, None, status)
        later = Duration(median(run.wall for run in later_runs), median(run.cpu for run in later_runs))
        return cls(first, later, status)

    @property
    def longest(self) -> float:
        return max(self.first.wall, self.later.wall if self.later else 0)


# By request or command name, then by size label.
type Timings = dict[str, dict[str, Timing]]


def list_size_labels(timings: Timings) -> list[str]:
    return list(dict.fromkeys(label for timings_by_size in timings.values() for label in timings_by_size))


def format_cells(timings_by_size: dict[str, Timing], size_labels: list[str], number_format: str) -> list[str]:
    """Return two cells for each of `size_labels`: the first run, and the median of the later ones."""
    cells = []
    for label in size_labels:
        timing = timings_by_size.get(label)
        for duration in (timing.first, timing.later) if timing else (None, None):
            cells.append(f"{duration.wall:{number_format}} ({duration.cpu:{number_format}})" if duration else "")
    return cells


def format_headers(size_labels: list[str]) -> list[str]:
    return [f"{label}, {run}" for label in size_labels for run in ("first", "median")]


def print_request_timings(timings: Timings, *, show_all: bool) -> None:
    size_labels = list_size_labels(timings)
    longest = {name: max(timing.longest for timing in by_size.values()) for name, by_size in timings.items()}
    rows = []
    for rank, name in enumerate(sorted(timings, key=longest.__getitem__, reverse=True)):
        if show_all or rank < SLOWEST_REQUEST_COUNT or longest[name] > REQUEST_TARGET_MILLISECONDS:
            statuses = "/".join(dict.fromkeys(str(timing.status) for timing in timings[name].values()))
            rows.append([name, statuses, *format_cells(timings[name], size_labels, ".0f")])
    headers = ["Milliseconds (of CPU)", "Status", *format_headers(size_labels)]
    print(tabulate(rows, headers, disable_numparse=True), end="\n\n")
    for label in size_labels:
        print_request_summary(label, [by_size[label] for by_size in timings.values() if label in by_size])


def print_request_summary(size_label: str, timings: list[Timing]) -> None:
    error_count = sum(timing.status >= 400 for timing in timings)
    slow_first_count = sum(timing.first.wall > REQUEST_TARGET_MILLISECONDS for timing in timings)
    slow_median_count = sum(timing.later.wall > REQUEST_TARGET_MILLISECONDS for timing in timings)
    print(
        f"{size_label}: {len(timings)} requests ({error_count} with an error status), median "
        f"{median(timing.later.wall for timing in timings):.0f} ms. Over {REQUEST_TARGET_MILLISECONDS} ms: "
        f"{slow_first_count} first visits, {slow_median_count} medians."
    )


def print_command_timings(timings: Timings) -> None:
    size_labels = list_size_labels(timings)
    rows = [[name, *format_cells(by_size, size_labels, ".2f")] for name, by_size in timings.items()]
    print("\n" + tabulate(rows, ["Seconds (of CPU)", *format_headers(size_labels)], disable_numparse=True), end="\n\n")
    for label in size_labels:
        medians = {name: by_size[label].later for name, by_size in timings.items() if label in by_size}
        slow_names = [name for name, duration in medians.items() if duration and duration.wall > COMMAND_TARGET_SECONDS]
        print(f"{label}: light commands over {COMMAND_TARGET_SECONDS} s: {', '.join(slow_names) or 'none'}.")
