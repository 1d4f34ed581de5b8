"""A grid in each format: a row for each value of its first letter, and a column for the second."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from exactdice._api.grid import place_text
from exactdice._base.digits import abridged
from exactdice._base.errors import excerpt, printable
from exactdice._base.ratio import Ratio
from exactdice._display import SEPARATORS, grids, latex, numbers
from exactdice._display.escape import latex_text, markdown_text

if TYPE_CHECKING:
    from exactdice._api.grid import Cell

_HEADING_WIDTH = 300


class Sweep:
    def __init__(self, expression: str, cells: Sequence[Cell]) -> None:
        self.expression, self.cells = expression, cells
        self.letters = list(cells[0].at)
        self.is_chance = all(cell.probability is not None for cell in cells)
        self.subject = "probability" if self.is_chance else "mean"
        self.down, *others = (list(dict.fromkeys(c.at[k] for c in cells)) for k in self.letters)
        self.across = others[0] if others else []
        values, width = [value_of(cell) for cell in cells], len(self.across) or 1
        self.rows = [values[start : start + width] for start in range(0, len(values), width)]

    @property
    def reading(self) -> str:
        return f"at {place_text(self.cells[0].at)}, {self.cells[0].roll.reading}"

    def titles(self) -> list[str]:
        across = [f"{self.letters[-1]}={abridged(value)}" for value in self.across]
        return [self.letters[0], *(across or [self.subject])]

    def rounded(self, value: Ratio) -> str:
        if self.is_chance:
            return numbers.chance(*value.as_integer_ratio(), percent=True)
        return numbers.quantity(value)


def value_of(cell: Cell) -> Ratio:
    value = cell.mean if cell.probability is None else cell.probability
    assert value is not None
    return value


def write_sweep(sweep: Sweep, form: str, *, full: bool) -> Iterator[str]:
    """With ``full``, a person too gets the fractions in place of their decimals."""
    if form == "json":
        head = {"expression": sweep.expression, "reading": sweep.reading}
        yield json.dumps(head | {"cells": list(map(_data, sweep.cells))}, indent=2) + "\n"
    elif form in SEPARATORS:
        first, *titles = sweep.titles()
        yield (
            SEPARATORS[form].join([first, *titles, *(f"{title} exact" for title in titles)]) + "\n"
        )
        for value, row in zip(sweep.down, sweep.rows, strict=True):
            yield SEPARATORS[form].join([str(value), *map(_decimal, row), *map(str, row)]) + "\n"
    else:
        show = str if full and form != "latex" else sweep.rounded
        rows = [
            [abridged(v), *map(show, row)] for v, row in zip(sweep.down, sweep.rows, strict=True)
        ]
        yield from {"text": _text, "markdown": _markdown, "latex": _latex}[form](sweep, rows)


def _decimal(value: Ratio) -> str:
    write = numbers.machine_chance if 0 < value < 1 else numbers.decimal
    return write(*value.as_integer_ratio(), numbers.MACHINE_FIGURES)


def _data(cell: Cell) -> dict[str, Any]:
    key, value = "mean" if cell.probability is None else "probability", value_of(cell)
    return {"at": cell.at, key: str(value), "decimal": _decimal(value)}


def _heading(sweep: Sweep) -> tuple[str, str, str]:
    name, reading = (excerpt(text, _HEADING_WIDTH) for text in (sweep.expression, sweep.reading))
    return printable(name), reading, f"Each cell is the {sweep.subject}."


def _widths(titles: list[str], rows: list[list[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(titles, *rows, strict=True)]


def _text(sweep: Sweep, rows: list[list[str]]) -> Iterator[str]:
    yield "{}: {}\n{}\n".format(*_heading(sweep))
    widths = _widths(titles := sweep.titles(), rows)
    yield from (grids.text_row(row, widths) for row in (titles, *rows))


def _markdown(sweep: Sweep, rows: list[list[str]]) -> Iterator[str]:
    yield "**{}**: {}\n\n{}\n\n".format(*map(markdown_text, _heading(sweep)))
    yield grids.markdown_head(sweep.titles())
    yield from map(grids.markdown_row, rows)


def _latex(sweep: Sweep, rows: list[list[str]]) -> Iterator[str]:
    name, reading, caption = map(latex_text, _heading(sweep))
    yield f"\\begin{{flushleft}}\n\\texttt{{{name}}}: {reading}. {caption}\n\\end{{flushleft}}\n"
    titles = sweep.titles()
    blocks = grids.blocks([width + 3 * ("e" in str(rows)) for width in _widths(titles, rows)])
    for start in range(0, len(rows), grids.PAGE_LINES):
        for block in blocks:
            page = rows[start : start + grids.PAGE_LINES]
            yield from grids.latex_page(
                "r" * len(block),
                [f"${titles[k]}$" if titles[k] != sweep.subject else titles[k] for k in block],
                ([[latex.decimal(row[k])] for k in block] for row in page),
            )
