"""Proved bounds on the probability of a comparison."""

from __future__ import annotations

from exactdice._api.dice import Dice, distribution_of, from_tree
from exactdice._api.functions import as_comparison, comparison_of
from exactdice._base.budget import BudgetLike
from exactdice._base.errors import InputError
from exactdice._certified import Bounds, Event, bounds
from exactdice._plans.meter import spending
from exactdice._tree.algebra import as_interval
from exactdice._tree.nodes import Let

DIGITS = 15
MOST_DIGITS = 2000


def certified_probability(
    comparison: str | Dice, *, digits: int = DIGITS, budget: BudgetLike = None
) -> Bounds:
    """Bound the probability of a comparison, to so many significant digits.

    >>> certified_probability("10^18d6 >= 4*10^18", digits=6).decimal[:7]
    '6.76487'
    """
    if not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"certified bounds have from 1 to {MOST_DIGITS:,} digits")
    with spending(budget):
        return bounds(event_of(as_comparison(comparison)), digits)


def event_of(comparison: Dice) -> Event:
    """Compile the roll that a comparison is about, within the open question's budget."""
    if isinstance(node := comparison_of(comparison), Let):
        from exactdice._engine.rules.bindings import without_names

        node = without_names(node)
    compared, low, high, inside = as_interval(node)
    return Event(distribution_of(from_tree(compared)), low, high, inside)
