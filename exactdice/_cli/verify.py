"""``exactdice verify``."""

from __future__ import annotations

from argparse import Namespace

from exactdice import verify
from exactdice._api.dice import Dice
from exactdice._cli.arguments import (
    Parser,
    bounded_integer,
    integer,
    read_roll,
    read_with_letters,
    span,
)
from exactdice._cli.output import emit_json
from exactdice.verify._implementations import DEFAULT_TIMEOUT, Options
from exactdice.verify._judge import RETURNS
from exactdice.verify._readings import TAILS, UNITS
from exactdice.verify._roll_layouts import LAYOUTS

_STATUS = {"pass": 0, "fail": 1, "inconclusive": 4}


def configure(parser: Parser) -> None:
    parser.epilog = "Exit status: 0 pass, 1 fail, 2 bad input, 3 too expensive, 4 inconclusive."
    program = parser.add_variant("program", "an executable, in any language")
    program.usage = "%(prog)s [options] -- COMMAND [ARG ...]"
    program.epilog = (
        "{dice}, {sides}, {target} and {expression} in an ARG are replaced for each case.\n"
        "With none, the program starts once, reads lines 'dice sides target', and answers each."
    )
    program.add_argument("command", nargs="*", metavar="COMMAND", help="started with no shell")
    function = parser.add_variant("function", "a Python function")
    function.add_argument("function", metavar="FILE.py:NAME", help="or module:NAME")
    function.add_argument("--args", metavar="ORDER", help="default: dice,sides,target")
    formula = parser.add_variant("formula", "a formula in n, s and m, as plain text or LaTeX")
    formula.add_argument("formula", metavar="TEXT", help='such as "binomial(m - 1, n - 1)"')
    for variant in (program, function, formula):
        _add_search(variant)

    table = parser.add_variant("table", "a published table: CSV, JSON, Markdown, AnyDice, Troll")
    rolls = parser.add_variant("rolls", "the totals that a roller gave")
    for variant in (table, rolls):
        variant.add_expression()
        variant.add_argument("file", metavar="FILE", help="or - for standard input")
        variant.add_argument(
            "--column", metavar="NAME", help="the one to check, by title or number"
        )
    table.add_argument("--cells", choices=list(UNITS), help="what the numbers are")
    table.add_argument("--cumulative", choices=TAILS, help="whether they are tails")
    table.add_argument("--decimal", choices=("point", "comma"), help="their decimal mark")
    table.add_argument("--from", dest="low", type=integer, metavar="A", help="require rows from A")
    table.add_argument("--to", dest="high", type=integer, metavar="B", help="require rows up to B")
    rolls.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="every number is a total, a line is the dice of one roll, or a total and its count",
    )
    rolls.add_argument(
        "--exhaustive",
        action="store_true",
        help="the file has one output for every input of a generator: compare exactly",
    )
    for variant in (program, function, formula, table, rolls):
        variant.add_common(("text", "json"))


def _add_search(parser: Parser) -> None:
    parser.add_domain()
    parser.add_argument("--target", type=span, metavar="A..B", help="only these totals")
    parser.add_argument(
        "--expression",
        action="append",
        metavar="EXPR",
        help="check this roll in place of the pools; may be repeated",
    )
    parser.add_argument(
        "--returns", choices=RETURNS, help="default: count, or what a formula's left side names"
    )
    parser.add_argument("--mod", type=bounded_integer(1), metavar="M", help="counts are modulo M")
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for each answer (default: %(default)g)",
    )


def execute(options: Namespace) -> int:
    if options.variant in ("table", "rolls"):
        roll = read_roll(options.expression, options)
        report, about = (
            _check_file(roll, options),
            {"expression": roll.expression, "reading": roll.reading},
        )
    else:
        report, about = _check_implementation(options), {}
    if options.format == "json":
        emit_json(about | report.as_dict())
    else:
        print(report.text(full=options.full, quiet=options.quiet))
    return _STATUS[report.verdict]


def _check_file(roll: Dice, options: Namespace) -> verify.Report:
    shared = {"column": options.column, "dialect": options.dialect, "budget": options.budget}
    if options.variant == "rolls":
        return verify.rolls(
            roll, options.file, exhaustive=options.exhaustive, layout=options.layout, **shared
        )
    names = "cells", "cumulative", "decimal", "low", "high"
    return verify.table(
        roll, options.file, **{name: getattr(options, name) for name in names}, **shared
    )


def _check_implementation(options: Namespace) -> verify.Report:
    read = read_with_letters if options.variant == "formula" else read_roll
    search = Options(
        dice=options.dice,
        sides=options.sides,
        target=options.target,
        expressions=[read(text, options) for text in options.expression or ()],
        dialect=options.dialect,
        mod=options.mod,
        timeout=options.timeout,
        budget=options.budget,
    )
    if options.returns:
        search["returns"] = options.returns
    if options.variant == "program":
        return verify.program([*options.command, *options.rest], **search)
    if options.variant == "function":
        return verify.function(options.function, args=options.args, **search)
    return verify.formula(options.formula.strip(), **search)
