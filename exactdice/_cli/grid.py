"""``exactdice grid``."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from itertools import chain

from exactdice._api.grid import grid
from exactdice._base.errors import InputError, excerpt
from exactdice._cli.arguments import Parser, converter, read_span
from exactdice._cli.extensions import format_of_file
from exactdice._cli.figures import is_figure, saving
from exactdice._cli.output import note, output_format, write_pieces
from exactdice._display import FORMATS
from exactdice._display.latex import wrapper
from exactdice._display.sweeps import Sweep, write_sweep


def configure(parser: Parser) -> None:
    parser.add_expression('"Nd10cs>=T >= 3"')
    parser.add_argument(
        "letters",
        nargs="+",
        type=converter(_sweep),
        metavar="NAME=A..B",
        help="one or two capital letters with their values, such as N=1..10 or T=6,8,9",
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="write to FILE, whose ending sets the format; .png, .svg or .pdf is a heat map",
    )
    parser.add_common(default=None)


def _sweep(text: str) -> tuple[str, Iterable[int]]:
    name, equals, values = text.partition("=")
    if not equals:
        raise InputError(f"write '{excerpt(text, 30)}' as a letter and its values, as in N=1..10")
    spans = list(map(read_span, values.split(",")))
    return name.strip(), chain.from_iterable(range(first, last + 1) for first, last in spans)


def execute(options: Namespace) -> None:
    if len(letters := dict(options.letters)) < len(options.letters):
        raise InputError("give each letter once, with all its values, as in N=1..3,5")
    if figure := is_figure(options.output) and not options.format:
        from exactdice import plots
    else:
        options.format = format_of_file(options, FORMATS)
    text = options.expression.strip()
    cells = grid(text, dialect=options.dialect, budget=options.budget, letters=letters)
    if all(cell.roll.notes for cell in cells):  # at the edge of a grid, an idle keep is expected
        note(f"note: {cells[-1].roll.notes[0]}", options)
    if figure:
        with saving(options.output) as save:
            save(plots.heat_map(cells, title=text))
        return
    form = output_format(options)
    before, after = wrapper(options.standalone and form == "latex")
    pieces = write_sweep(Sweep(text, cells), form, full=options.full)
    write_pieces(chain([before], pieces, [after]), options.output)
