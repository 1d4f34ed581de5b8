"""Foundry Virtual Tabletop, as its dice modifiers are documented and implemented."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import ClassVar, Literal

from exactdice._base.errors import Unsupported
from exactdice._notation.braces import make_test
from exactdice._notation.dialects.common import ToolParser, ToolReader, with_fresh_dice
from exactdice._tree import algebra
from exactdice._tree.die import Die, Run
from exactdice._tree.faces import score
from exactdice._tree.modifiers import (
    Clamp,
    Explode,
    Keep,
    Modifier,
    Parity,
    Reroll,
    Scoring,
    Successes,
    Worth,
)
from exactdice._tree.nodes import Node
from exactdice._tree.selectors import Test

# A first number is the face if it stands alone, and otherwise caps the whole pool.
_CAPPED = r"(?:([0-9]{1,30})(?=[<>=]+[0-9]))?(?:([<>]=?|=)?([0-9]{1,30}))?"
_TESTED = r"(?:([<>]=?|=)?(-?[0-9]{1,30}))?"

_Mark = tuple[str, Test | None]
_Worth = int | Literal["face", "-face"]


class _Reader(ToolReader):
    """A die has a face, by which it is rerolled and kept, and a worth, which marks overwrite."""

    _marks: tuple[_Mark, ...] = ()
    _margin: Test | None = None

    def node(self, modifiers: tuple[Modifier, ...]) -> Node:
        total = super().node(modifiers)
        if not self._margin:
            return total
        excess = algebra.subtract(total, algebra.constant(self._margin.number))
        return algebra.scale(-1 if self._margin.relation[0] == "<" else 1, excess)

    def _readers(self) -> list[Callable[[], bool]]:
        return [self._rolling, self._mark, *super()._readers()]

    def _rolling(self) -> bool:
        found = self._scanner.take(r"(rr|r(?!o)|xo|x)" + _CAPPED)
        if not found:
            return False
        word, limit = found[1], int(found[2]) if found[2] else None
        test = make_test(found[3], found[4]) if found[4] else None
        if self._marks:
            raise Unsupported(f"{word} after a modifier that scores the dice is not supported")
        if word[0] == "x":
            return self._add(Explode(test, "once" if word == "xo" else "separate", limit))
        if limit and test and test.relation != "=" and self._found:
            raise Unsupported(
                "a capped reroll of a range, after another modifier, is not supported"
            )
        return self._add(Reroll(test or Test("=", 1), word == "r", limit))

    def _mark(self) -> bool:
        scanner, die = self._scanner, self._subject.die
        found = scanner.take("(cs|cf|df|sf|ms)" + _TESTED) or scanner.take("(even|odd)()()")
        if not (found := found or scanner.take("(min|max)()(-?[0-9]{1,30})")):
            return False
        word, test = found[1], make_test(found[2], found[3]) if found[3] else None
        if word in ("cs", "cf") and not test and (die or word == "cf"):
            test = Test("=", die.high if die and word == "cs" else 1)
        if word in ("cs", "ms"):
            self._needed(word, test)
        if word in ("df", "sf") and not (test or any(w in ("cs", "cf") for w, _ in self._marks)):
            hint = f"its manual fails the ones, and its code no die: write {word}1, or leave it out"
            typed, ways = (
                scanner.since(self._subject.start),
                {"as its manual": f"{word}1", "as its code": ""},
            )
            raise scanner.ambiguous(typed, found.start(), hint, found.span(), ways)
        if word == "ms":
            self._margin = test
        else:
            self._marks += ((word, test),)
        if word == "cs" and scanner.take("f(?=[0-9<>=])", adjacent=True):  # our own way to deduct
            self._marks += (("f", self._test("f", spaced=False)),)
        return True

    def _arranged(self) -> list[Modifier]:
        """A keep or drop of 0 is one of 1."""
        steps = [
            step._replace(number=1) if isinstance(step, Keep) and not step.number else step
            for step in with_fresh_dice(self._found)
        ]
        return [*steps, *_scorings(self._marks)]


def _scorings(marks: tuple[_Mark, ...]) -> list[Modifier]:
    """Give the plainest modifiers that make each die worth what the marks do."""
    words = [word for word, _ in marks]
    if {"even", "odd"} & set(words):
        if words[-1] not in ("even", "odd"):
            raise Unsupported("another score after even or odd is not supported")
        return [Parity(even=words[-1] == "even")]
    tests = [test for _, test in marks if test]
    edges = sorted({test.number + side for test in tests for side in (-1, 0, 1)}) or [0]
    plain: list[list[Scoring]] = [
        [Clamp(test.number, word == "max") for word, test in marks if test and word[0] == "m"],
        [Successes(tests[0], tests[1] if tests[1:] else None)] if tests else [],
    ]
    faces = [edges[0] - 1, *edges, edges[-1] + 1]
    for steps in plain:
        if all(score(face, steps) == _value(_worth(marks, face), face) for face in faces):
            return list(steps)
    runs = [(worth, list(run)) for worth, run in groupby(edges, partial(_worth, marks))]
    cases = [(Test("<=", run[-1]), worth) for worth, run in runs[:-1]]
    return [Worth((*cases, (Test(">=", runs[-1][1][0]), runs[-1][0])))]


def _worth(marks: tuple[_Mark, ...], face: int) -> _Worth:
    worth: _Worth = "face"
    success, failure = None, False
    for word, test in marks:
        passes = bool(test and test.holds(face))
        if word in ("min", "max") and test:
            beyond = face < test.number if word == "min" else face > test.number
            worth = test.number if beyond else worth
        elif word == "cs":
            worth, success, failure = int(passes), passes, failure and not passes
        elif word == "cf":
            worth, success, failure = int(passes), None if passes else success, passes
        elif word == "f":
            worth = int(bool(success)) - passes
        else:
            if passes or (not test and success is False):
                success, failure = None, True
            worth = worth if not failure else -1 if word == "df" else "-face"
    return worth


def _value(worth: _Worth, face: int) -> int:
    return worth if isinstance(worth, int) else face if worth == "face" else -face


class _Parser(ToolParser):
    name = "foundry"
    comment = r"(?:\s|\[[^\[\]]*\])*#"
    foreign: ClassVar[dict[str, str]] = {
        r"@[a-z][\w.]*": "a reference to an actor's data",
        r"(?:sqrt|cbrt|pow|sign|exp|log[0-9]*|clamp(?:ed)?|hypot|random)(?=\s*\()": "the function",
        r"[0-9]*dcc[01]": "calling a coin",
    }

    _reader = _Reader
    _die_letter = re.compile(r"[dw](?![a-eg-rt-z][a-z])|d(?=c)")
    _truncating = True

    def _die(self, dice: int | None) -> Die | Node:
        return Die((Run(0, 1),)) if self._scanner.take("c") else super()._die(dice)


PARSER = _Parser
