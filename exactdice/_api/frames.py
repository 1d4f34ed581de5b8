"""Rows as NumPy, pandas and HTML. Nothing overflows, and nothing is rounded unless asked."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any

from exactdice._api.listing import Entry
from exactdice._base.digits import abridged
from exactdice._base.extras import load
from exactdice._base.ratio import Ratio


def as_array(rows: Sequence[Entry], floats: bool) -> Any:
    numpy = load("numpy")
    small = all(type(value) is int and -(2**63) <= value < 2**63 for value, _, _ in rows)
    types = [
        ("value", "int64" if small else "O"),
        ("count", "O"),
        ("probability", "f8" if floats else "O"),
    ]
    return numpy.array([(v, count, float(p) if floats else p) for v, count, p in rows], types)


def as_frame(rows: Sequence[Entry], floats: bool) -> Any:
    pandas, array = load("pandas"), as_array(rows, floats)
    return pandas.DataFrame(
        {n: pandas.Series(array[n], dtype=array.dtype[n]) for n in array.dtype.names}
    )


def as_html(rows: Sequence[Entry], note: str) -> str:
    def line(value: Any, count: int | None, chance: Ratio) -> str:
        exact = "/".join(abridged(part, 6, 24) for part in chance.as_integer_ratio()).removesuffix(
            "/1"
        )
        rounded = f"{chance:.4g}"
        rounded = "almost 1" if rounded == "1" and chance != 1 else rounded
        shown = abridged(value) if type(value) is int else escape(str(value))
        cells = shown, "" if count is None else abridged(count, 6, 24), exact, rounded
        return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"

    head = "".join(f"<th>{title}</th>" for title in ("value", "count", "probability", "decimal"))
    body = "".join(line(*row) for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return (table if rows else "") + (f"<p>{escape(note)}</p>" if note else "")
