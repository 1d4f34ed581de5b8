"""Verifying what AnyDice exported for a program, one output at a time."""

from __future__ import annotations

from collections.abc import Sequence

from exactdice._base.budget import BudgetLike
from exactdice._base.errors import InputError
from exactdice._display.columns import common_ends
from exactdice._plans.meter import spending
from exactdice.anydice import Output
from exactdice.verify._columns import read_columns
from exactdice.verify._report import Report, Result, of_results
from exactdice.verify._table_checks import Choices, TableCheck


def against_outputs(
    outputs: Sequence[Output], text: str, choices: Choices, budget: BudgetLike
) -> Report:
    """The tables are matched with the outputs by their order. An empty output has none."""
    shown, tables = [output for output in outputs if not output.empty], len(read_columns(text))
    if tables != len(shown):
        raise InputError(
            f"the file has {tables:,} table{'s' * (tables != 1)}, "
            f"and the program has {len(shown):,} that are not empty"
        )
    results = []
    with spending(budget):
        for place, output in enumerate(shown):
            roll, own = output.dice, choices._replace(column=None, place=place)
            if output.lost:
                low, high = common_ends([roll], (choices.low, choices.high))
                roll, own = output.listed(low, high, None), own._replace(low=low, high=high)
            found = TableCheck(roll, text, own, None).report()
            smallest = found.smallest and found.smallest._replace(expression=output.label)
            parts = found.verdict, found.diagnosis, found.summary, output.label, found.checked
            results.append(Result(output.label, *parts, smallest))
    return of_results(results, "output")
