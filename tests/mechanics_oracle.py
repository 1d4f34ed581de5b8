"""Random expressions over every mechanic, beside their probabilities by plain enumeration.

Explosions are cut off at a fixed depth, so the probabilities may add up to less than 1. Each true
probability then lies between the one given and that plus the shortfall.
"""

import operator
from collections import Counter
from fractions import Fraction
from itertools import product
from math import ceil, comb, floor, prod
from typing import NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from tests.oracle import RELATIONS

DEPTH = 5
DICE = {
    "2": [1, 2], "3": [1, 2, 3], "4": [1, 2, 3, 4], "F": [-1, 0, 1], "{0,2,2,5}": [0, 2, 2, 5],
}  # fmt: skip
#: Matches the refusals that the manual lists.
DOCUMENTED = (
    "too expensive|too many|too much|small dice only|unbounded roll|unbounded number|"
    "unbounded upward|unbounded both|explode on several faces|explode without end|raise and lower"
)
ROUNDINGS = {"floor": floor, "ceil": ceil, "round": lambda q: floor(q + Fraction(1, 2))}


class Roll(NamedTuple):
    text: str
    chances: dict

    @property
    def missing(self):
        return 1 - sum(self.chances.values())


def gather(rows):
    table = Counter()
    for key, chance in rows:
        table[key] += chance
    return {key: chance for key, chance in table.items() if chance}


def jointly(function, *tables):
    combinations = product(*(table.items() for table in tables))
    return gather((function(*(v for v, _ in c)), prod(p for _, p in c)) for c in combinations)


@st.composite
def conditions(draw, faces):
    relation, face = draw(st.sampled_from([">=", "<=", "="])), draw(st.sampled_from(sorted(faces)))
    return f"{relation}{face}", lambda value: RELATIONS[relation](value, face)


@st.composite
def endings(draw, faces):
    """Keeps, a clamp and a count, as text and as a function of the dice."""
    text, steps = "", []
    for _ in range(draw(st.sampled_from([0, 1, 1, 1, 2]))):
        word, n = draw(st.sampled_from(["kh", "kh", "kl", "dh", "dl"])), draw(st.integers(0, 3))
        text += f"{word}{n}"
        part = slice(n) if word[0] == "k" else slice(n, None)
        steps.append(lambda hand, w=word, part=part: sorted(hand, reverse=w[1] == "h")[part])
    if draw(st.integers(0, 4)) == 0:
        word, bound = draw(st.sampled_from(["min", "max"])), draw(st.integers(1, 5))
        text += f"{word}{bound}"
        steps.append(lambda hand: [(max if word == "min" else min)(v, bound) for v in hand])
    if draw(st.integers(0, 3)) == 0:
        (hit, succeeds), failure = draw(conditions(faces)), draw(st.none() | conditions(faces))
        text += f"cs{hit}" + (f"f{failure[0]}" if failure else "")
        steps.append(lambda hand: [succeeds(v) - bool(failure and failure[1](v)) for v in hand])

    def finish(hand):
        for step in steps:
            hand = step(hand)
        return sum(hand)

    return text, finish


def chains(die, explodes, mark, depth=DEPTH, extra=False):
    for face, chance in die.items():
        value = face - (extra and mark == "!p")
        if not explodes(face) or (extra and mark == "xo"):
            yield (value,), chance
        elif depth:
            for rest, more in chains(die, explodes, mark, depth - 1, extra=True):
                yield (value + sum(rest),) if mark == "!!" else (value, *rest), chance * more


@st.composite
def pools(draw, exploding):
    name, faces = draw(st.sampled_from(list(DICE.items())))
    text, die = f"d{name}", gather((face, Fraction(1, len(faces))) for face in faces)
    if draw(st.integers(0, 3)) == 0:
        (test, applies), word = draw(conditions(faces)), draw(st.sampled_from(["ro", "rr"]))
        left = sum(p for face, p in die.items() if not applies(face))
        assume(left)
        text += word + test
        once = jointly(lambda first, second: second if applies(first) else first, die, die)
        die = once if word == "ro" else {f: p / left for f, p in die.items() if not applies(f)}
    hands = {(face,): chance for face, chance in die.items()}
    if exploding and len(die) > 1:
        mark = draw(st.sampled_from(["!", "!", "!!", "!!", "!p", "xo"]))
        top, second = sorted(die)[-1], sorted(die)[-2]
        options = [("", lambda v: v == top)] * 4 + [(f"<={min(die)}", lambda v: v == min(die))]
        options += [(f">={second}", lambda v: v >= second)] * (len(die) > 2)
        test, explodes = draw(st.sampled_from(options))
        text += mark + test
        hands = gather((tuple(sorted(hand)), p) for hand, p in chains(die, explodes, mark))
    ending, finish = draw(endings(faces))
    most = 2 if len(hands) > 20 else 3 if exploding else 4
    counts = [draw(st.integers(0, most))]
    if draw(st.integers(0, 4)) == 0:
        counts = [0, most, most - 1]
    totals = (jointly(lambda *h: finish(sum(h, ())), *[hands] * count) for count in counts)
    chances = gather((v, p / Fraction(len(counts))) for table in totals for v, p in table.items())
    number = "(d{" + ",".join(map(str, counts)) + "})" if counts[1:] else str(counts[0])
    return Roll(number + text + ending, chances)


@st.composite
def compounds(draw, parts):
    a, b = draw(parts), draw(parts | st.integers(-3, 6).map(lambda k: Roll(str(k), {k: 1})))
    assume(len(a.chances) * len(b.chances) < 4000)
    kinds = ["+", "-", "-", "*", "/", "max", "min", "abs", "compare", "group", "repeat", "sides"]
    kind, tables = (
        draw(st.sampled_from([*kinds, "dice", "//", "%", "%", "copies"])),
        (a.chances, b.chances),
    )
    if kind == "dice":
        assume(max(map(abs, a.chances)) < 30)
        rows = (
            (2 * heads, p * Fraction(comb(abs(n), heads), 2 ** abs(n)))
            for n, p in a.chances.items()
            for heads in range(abs(n) + 1)
        )
        return Roll(f"(abs({a.text}))d{{0,2}}", gather(rows))
    if kind in ("+", "-", "*"):
        apply = {"+": operator.add, "-": operator.sub, "*": operator.mul}[kind]
        return Roll(f"({a.text}) {kind} ({b.text})", jointly(apply, *tables))
    if kind == "copies":
        assume(len(a.chances) * len(b.chances) ** 2 < 20000)
        rows = (
            (sum(values), p * chance)
            for n, p in a.chances.items()
            for values, chance in jointly(lambda *v: v, *[b.chances] * min(abs(n), 2)).items()
        )
        return Roll(f"min(abs({a.text}), 2)@({b.text})", gather(rows))
    if kind in ("//", "%"):
        assume(0 not in b.chances)
        apply = operator.floordiv if kind == "//" else operator.mod
        return Roll(f"({a.text}) {kind} ({b.text})", jointly(apply, *tables))
    if kind == "/":
        assume(0 not in b.chances)
        name, rounding = draw(st.sampled_from(list(ROUNDINGS.items())))
        chances = jointly(lambda x, y: rounding(Fraction(x, y)), *tables)
        return Roll(f"{name}(({a.text})/({b.text}))", chances)
    if kind in ("max", "min"):
        return Roll(f"{kind}({a.text}, {b.text})", jointly(max if kind == "max" else min, *tables))
    if kind == "abs":
        return Roll(f"abs({a.text} - ({b.text}))", jointly(lambda x, y: abs(x - y), *tables))
    if kind == "compare":
        name, holds = draw(st.sampled_from(list(RELATIONS.items())))
        return Roll(f"(({a.text}) {name} ({b.text}))", jointly(lambda x, y: +holds(x, y), *tables))
    if kind == "repeat":
        return Roll(f"2@({a.text})", jointly(operator.add, a.chances, a.chances))
    if kind == "sides":
        rows = (
            (v, p / Fraction(min(abs(s), 3) + 1))
            for s, p in a.chances.items()
            for v in range(1, min(abs(s), 3) + 2)
        )
        return Roll(f"d(min(abs({a.text}), 3) + 1)", gather(rows))
    members = [a, b, a] if len(a.chances) < 15 else [a, b]
    ending, finish = draw(endings([1, 2, 3, 4]))
    text = "{" + ", ".join(member.text for member in members) + "}" + ending
    return Roll(text, jointly(lambda *hand: finish(hand), *(member.chances for member in members)))


def expressions(exploding):
    leaves = pools(False) | pools(True) | pools(True) if exploding else pools(False)
    return leaves | compounds(leaves) | compounds(compounds(leaves) | leaves)
