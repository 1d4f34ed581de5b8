"""``exactdice solve``."""

from __future__ import annotations

from argparse import Namespace

from exactdice._api.chances import as_chance
from exactdice._api.solve import reading, solve
from exactdice._base.errors import printable
from exactdice._base.ratio import Ratio
from exactdice._certified import Bounds
from exactdice._cli.arguments import Parser, converter
from exactdice._cli.output import emit_json
from exactdice._display import numbers
from exactdice._display.answers import bounds_lines
from exactdice._display.record import Line, columns


def configure(parser: Parser) -> None:
    parser.add_expression('"Nd6 > 100"')
    parser.add_argument(
        "--chance",
        required=True,
        type=converter(as_chance),
        metavar="P",
        help="such as 99%%, 0.99 or 2/3",
    )
    parser.add_certified()
    parser.add_common(("text", "json"))


def execute(options: Namespace) -> None:
    text = options.expression.strip()
    dice, chance, reason = solve(
        text,
        options.chance,
        dialect=options.dialect,
        certified=options.certified,
        budget=options.budget,
    )
    words = reading(text, options.dialect)
    if options.format == "json":
        exact = str(chance) if isinstance(chance, Ratio) else None
        answer = {"dice": dice, "probability": exact, "reason": reason}
        bounded = chance._asdict() if isinstance(chance, Bounds) else {}
        emit_json({"expression": text, "reading": words} | answer | bounded)
        return
    print(f"{printable(text)}: {words}")
    if chance is None:
        print(f"  No N reaches that chance: {reason}.")
        return
    lines = [Line("fewest dice", dice)]
    if isinstance(chance, Bounds):
        lines += bounds_lines(chance)
    else:
        percent = numbers.chance(*chance.as_integer_ratio(), percent=True)
        lines.append(Line("probability", chance, percent))
    print("\n".join(columns([("", line.label, line.text(full=options.full)) for line in lines])))
    if isinstance(chance, Bounds):
        print("The number of dice is exact. Its probability is given by proved bounds.")
