"""One expression at every value of one or two letters."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from operator import index
from typing import NamedTuple

from exactdice._api.dice import Dice, is_named, tree_of
from exactdice._base.budget import BudgetLike
from exactdice._base.digits import abridged, digits
from exactdice._base.errors import InputError, NotationError, TooExpensive, Unsupported, excerpt
from exactdice._base.ratio import Ratio
from exactdice._plans.meter import paced, spending
from exactdice._tree.algebra import is_comparison

MOST_CELLS = 10_000

#: Text in quotes and labels in square brackets have no letters to sweep.
_TEXT = r"\"[^\"]*\"|'[^']*'|“[^”]*”|(?<!\[)\[[^\[\]]*\]"


class Cell(NamedTuple):
    """A comparison has a ``probability``, and any other roll a ``mean``."""

    at: dict[str, int]
    roll: Dice
    probability: Ratio | None
    mean: Ratio | None


def grid(
    expression: str,
    *,
    dialect: str | None = None,
    budget: BudgetLike = None,
    letters: Mapping[str, Iterable[int]] | None = None,
    **more: Iterable[int],
) -> list[Cell]:
    """Answer for each value of one or two capital letters. The last varies fastest.

    >>> [cell.probability for cell in grid("Nd6 >= T", N=[1, 2], T=[6])]
    [Ratio(1, 6), Ratio(13, 18)]
    """
    sweeps = _sweeps({**(letters or {}), **more})
    pieces = _cut(expression.strip(), list(sweeps))
    places = [dict(zip(sweeps, values, strict=True)) for values in product(*sweeps.values())]
    with spending(budget):
        return [_cell(pieces, at, dialect) for at in paced(places)]


def place_text(at: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {abridged(value)}" for name, value in at.items())


def _sweeps(letters: Mapping[str, Iterable[int]]) -> dict[str, Sequence[int]]:
    if not 1 <= len(letters) <= 2:
        raise InputError("a grid sweeps one or two letters, as in N=1..10")
    found: dict[str, Sequence[int]] = {}
    for name, values in letters.items():
        if not re.fullmatch("[A-CEG-VX-Z]", name):
            raise InputError(f"'{excerpt(name, 20)}' is not a capital letter other than D, F and W")
        first = zip(values, range(MOST_CELLS + 1), strict=False)
        found[name] = list(dict.fromkeys(index(value) for value, _ in first))
        if not found[name]:
            raise InputError(f"the range of {name} is empty or reversed")
    if prod(map(len, found.values())) > MOST_CELLS:
        raise TooExpensive(f"a grid has at most {MOST_CELLS:,} cells")
    return found


def _cut(expression: str, names: list[str]) -> list[str]:
    """Part the text at the letters, which then stand at the odd places."""
    pieces, start = list[str](), 0
    for found in re.finditer(f"{_TEXT}|({'|'.join(names)})", expression):
        if not found[1]:
            continue
        before, after = expression[start : found.start()], expression[found.end() :][:1]
        if before[-1:].isdigit() or after.isdigit() or (pieces and not before):
            cause, hint = f"{found[1]} would run into the number beside it", "to multiply, write *"
            raise NotationError(cause, expression, found.start(), hint)
        pieces, start = [*pieces, before, found[1]], found.end()
    if unused := [name for name in names if name not in pieces[1::2]]:
        raise InputError(f"the expression has no capital {unused[0]}")
    return [*pieces, expression[start:]]


def _cell(pieces: list[str], at: dict[str, int], dialect: str | None) -> Cell:
    text = pieces[0]
    for name, after in zip(pieces[1::2], pieces[2::2], strict=True):
        value = at[name]
        sides = value == 66 and text.endswith(("d", "D"))
        text += f"({digits(value)})" if sides or (value < 0 and "^" in after[:2]) else digits(value)
        text += after
    try:
        if is_named(roll := Dice(text, dialect=dialect)):
            raise NotationError("named outcomes have no mean", hint='test one, as in (...) = "hit"')
        if is_comparison(tree_of(roll)):
            return Cell(at, roll, roll.pmf(1), None)
        return Cell(at, roll, None, roll.mean())
    except NotationError as fault:
        cause = f"at {place_text(at)}: {fault.cause}"
        raise NotationError(cause, fault.text, fault.position, fault.hint) from None
    except (InputError, Unsupported) as fault:
        raise type(fault)(f"at {place_text(at)}: {fault}") from None
