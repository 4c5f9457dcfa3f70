"""Charts as SVG images, each with its data. Show one with `{% include "web/chart.html" with chart=... %}`."""

import base64
import io
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

COLOURS = ["#0b6b6b", "#b45309", "#4f46a5", "#b4233c", "#4d7c0f", "#5b6770"]
DASHES = ["-", "--", "-.", ":"]
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c9cfcd",
    "axes.labelcolor": "#44525a",
    "axes.axisbelow": True,
    "xtick.color": "#44525a",
    "ytick.color": "#44525a",
    "grid.color": "#e8ebe9",
    "font.size": 10.5,
    "legend.frameon": False,
    "text.parse_math": False,
    # Margins are fixed and the browser sets the text, since measuring and tracing it takes most of the time.
    "figure.subplot.left": 0.135,
    "figure.subplot.right": 0.975,
    "figure.subplot.bottom": 0.15,
    "figure.subplot.top": 0.97,
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titley": 1,
}
MAX_TABLE_POINTS = 40
MAX_POINTS_WITH_MARKERS = 15
MAX_HORIZONTAL_LABEL_CHARACTERS = 45
# matplotlib's style is global, and the web server has threads.
matplotlib_lock = threading.Lock()

type AxisRange = tuple[float, float] | None


@dataclass
class SvgChart:
    title: str
    header: list[str]
    rows: list[list[Any]]
    image: str = ""


def render_line_chart(
    title: str,
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    *,
    x_label: str,
    y_label: str,
    x_range: AxisRange = None,
    y_range: AxisRange = None,
    bands: Mapping[str, tuple[Sequence[float], Sequence[float]]] | None = None,
    show_diagonal: bool = False,
) -> SvgChart:
    """`series` maps a name to its x and y values, and `bands` to the low and high ends around them."""
    rows = []
    for name, (x_values, y_values) in series.items():
        stride = max(math.ceil(len(x_values) / MAX_TABLE_POINTS), 1)
        rows += [[name, *point] for point in zip(x_values[::stride], y_values[::stride], strict=True)]
    chart = SvgChart(title, ["Series", x_label, y_label], rows)
    with _draw_axes(chart, x_label, y_label) as axes:
        if show_diagonal:
            axes.axline((0, 0), slope=1, color="#c9cfcd", linewidth=1)
        for series_index, (name, (x_values, y_values)) in enumerate(series.items()):
            colour = COLOURS[series_index % len(COLOURS)]
            marker = "o" if len(x_values) <= MAX_POINTS_WITH_MARKERS else ""
            axes.plot(
                x_values,
                y_values,
                DASHES[series_index % len(DASHES)],
                label=name,
                color=colour,
                marker=marker,
                markersize=4,
            )
            if bands and name in bands:
                axes.fill_between(x_values, *bands[name], color=colour, alpha=0.14, linewidth=0)
        axes.set(xlim=x_range, ylim=y_range)
        if len(series) > 1:
            axes.legend(fontsize=9)
    return chart


def render_bar_chart(
    title: str,
    categories: Sequence[str],
    series: Mapping[str, Sequence[float]],
    *,
    x_label: str,
    y_label: str,
) -> SvgChart:
    """Grouped bars, one group a category. A histogram passes its bins as categories."""
    rows = [list(row) for row in zip(categories, *series.values(), strict=True)]
    chart = SvgChart(title, [x_label, *series], rows)
    with _draw_axes(chart, x_label, y_label) as axes:
        width = 0.8 / max(len(series), 1)
        for series_index, (name, heights) in enumerate(series.items()):
            centres = [category_index - 0.4 + width * (series_index + 0.5) for category_index in range(len(categories))]
            axes.bar(centres, heights, width * 0.94, label=name, color=COLOURS[series_index % len(COLOURS)])
        has_long_labels = sum(map(len, categories)) > MAX_HORIZONTAL_LABEL_CHARACTERS
        axes.set_xticks(range(len(categories)), categories)
        if has_long_labels:
            axes.set_xticks(range(len(categories)), categories, rotation=40, ha="right")
            axes.figure.subplots_adjust(bottom=0.27)
        if all(float(height).is_integer() for heights in series.values() for height in heights):
            axes.locator_params(axis="y", integer=True)
        if len(series) > 1:
            axes.legend(fontsize=9)
    return chart


@contextmanager
def _draw_axes(chart: SvgChart, x_label: str, y_label: str) -> Iterator[Any]:
    """Yield matplotlib axes to draw on, then store the figure in `chart.image`."""
    from matplotlib import rc_context  # noqa: PLC0415 - slow import
    from matplotlib.figure import Figure  # noqa: PLC0415 - slow import

    buffer = io.BytesIO()
    with matplotlib_lock, rc_context(STYLE):
        figure = Figure(figsize=(5.6, 3.5))
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        axes.grid(axis="y")
        axes.xaxis.set_label_coords(0.55, 0.055, transform=figure.transFigure)
        axes.yaxis.set_label_coords(0.035, 0.56, transform=figure.transFigure)
        yield axes
        figure.savefig(buffer, format="svg", transparent=True)
    chart.image = "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
