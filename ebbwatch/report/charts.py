"""Marks on two axes, as SVG. A chart takes the width it is given, while its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ebbwatch.report.axes import Axis
from ebbwatch.report.templating import render

INK, BLUE, RED, GREY = "#1b2733", "#1f5fa8", "#c8402f", "#7b8794"


@dataclass(frozen=True)
class Line:
    """Like every mark, it is in the legend unless its name is empty. Missing values are left out."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str = BLUE
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    """Points, each with a whisker if `interval` gives the low and the high ends."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str = BLUE
    interval: tuple[ArrayLike, ArrayLike] | None = None
    small: bool = False


@dataclass(frozen=True)
class Band:
    """The area between two lines."""

    name: str
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    colour: str

    @property
    def outline(self) -> Line:
        x, low, high = map(np.asarray, (self.x, self.low, self.high))
        return Line(self.name, np.r_[x, x[::-1]], np.r_[low, high[::-1]])


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis."""

    name: str
    start: Any
    end: Any
    colour: str


Mark = Line | Dots | Band | Span


def chart(title: str, x: Axis, y: Axis, marks: Sequence[Mark], *, wide: bool = False) -> str:
    """Draw the marks in order, the last on top. `title` is for readers who cannot see the picture."""

    def points(mark: Line | Dots, *more: ArrayLike) -> list[list[float]]:
        """Percent of the plot, from its top left corner."""
        placed = np.column_stack([x.place(mark.x), *(1 - y.place(values) for values in (mark.y, *more))])
        return (100 * placed[np.isfinite(placed).all(axis=1)]).round(2).tolist()

    def path(mark: Line | Dots, form: str = "{},{}") -> str:
        return " ".join(form.format(*point) for point in points(mark))

    return render(
        "chart.svg",
        title=title,
        x=x,
        y=y,
        wide=wide,
        marks=[(type(mark).__name__, mark) for mark in marks],
        points=points,
        path=path,
    )
