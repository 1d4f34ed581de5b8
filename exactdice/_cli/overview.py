"""The summaries and bars of some rolls, for a terminal."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from textwrap import wrap

from exactdice._api.dice import Dice
from exactdice._base.errors import TooExpensive, Unsupported, excerpt
from exactdice._display.answers import summary_record, why_omitted
from exactdice._display.chart import chart, side_by_side
from exactdice._display.histogram import bars_of, choose_bins
from exactdice._display.record import Record
from exactdice._display.summary import Summary, allowance, summarise
from exactdice._plans.meter import spending

_PATIENCE = 0.7  # seconds for each extra, so that a bare expression answers at once
_MOST_ROWS = 41


def record(roll: Dice, options: Namespace) -> Record:
    return summary_record(roll, summarise(roll, options.budget, _PATIENCE))


def describe(rolls: Sequence[Dice], labels: Sequence[str | None], options: Namespace) -> str:
    summaries = [summarise(roll, options.budget, _PATIENCE) for roll in rolls]
    records = [
        summary_record(roll, summary)._replace(label=label)
        for roll, summary, label in zip(rolls, summaries, labels, strict=True)
    ]
    width = max(30, shutil.get_terminal_size().columns)
    lines, notes = _bars(records, summaries, width, options)
    omissions = [
        f"{excerpt(record.name, 24)}: " * (len(rolls) > 1) + note
        for record in records
        for note in record.notes
    ]
    paragraphs = [*omissions, *[" ".join(notes)] * bool(notes)]
    footer = [""] * bool(paragraphs) + [line for text in paragraphs for line in wrap(text, width)]
    return "\n".join([*side_by_side(records, width, full=options.full), *lines, *footer])


def _bars(
    records: Sequence[Record], summaries: Sequence[Summary], width: int, options: Namespace
) -> tuple[list[str], list[str]]:
    rolls = [record.roll for record in records]
    try:
        with spending(allowance(options.budget, _PATIENCE)):
            bins = choose_bins(rolls, summaries, _MOST_ROWS)
        bars = []
        for roll in rolls:
            with spending(allowance(options.budget, _PATIENCE)):
                bars.append(bars_of(roll, bins, options.cumulative))
    except (TooExpensive, Unsupported) as refusal:
        return [], [f"No chart: {why_omitted(refusal)}."]
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    colour = (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    chances = [each.chances for each in bars]
    lines = chart(
        [record.name for record in records], bins, chances, width, unicode=unicode, colour=colour
    )
    notes = [f"Each bar is a bin of {bins.width:,} values."] * (bins.width > 1)
    notes += ["The bars are rounded from proved bounds."] * (not all(each.exact for each in bars))
    first, last = bins.edges[0][0], bins.edges[-1][1]
    if any(s.min is None or s.min < first or s.max is None or s.max > last for s in summaries):
        notes.append("The far tails are not drawn.")
    if options.cumulative:
        side = "more" if options.cumulative == "at-least" else "less"
        notes.append(f"Bars show the chance of that value or {side}.")
    return lines, notes
