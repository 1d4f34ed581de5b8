"""Hypothesis strategies for testing other dice code. They need Hypothesis to be installed."""

from __future__ import annotations

from hypothesis import strategies as st

from exactdice._api.dice import Dice, from_tree, tree_of
from exactdice._api.functions import plain_dice
from exactdice.verify._vectors import Vector

__all__ = ["cases", "sums"]


@st.composite
def cases(
    draw: st.DrawFn, *, max_dice: int = 30, max_sides: int = 20, impossible: bool = True
) -> Vector:
    """Draw a question with its answer. With ``impossible``, some totals are out of range."""
    dice, sides = draw(st.integers(1, max_dice)), draw(st.integers(1, max_sides))
    margin = 2 * sides * impossible
    target = draw(st.integers(dice - margin, dice * sides + margin))
    roll = plain_dice(dice, sides)
    return Vector(dice, sides, target, roll.count(target), roll.total())


@st.composite
def sums(draw: st.DrawFn, *, max_terms: int = 4, max_dice: int = 10, max_sides: int = 20) -> Dice:
    """Draw a sum such as ``2d6 - 1d4 + 3``. Its ``expression`` is notation that rollers read."""
    pools = st.builds("{}d({})".format, st.integers(1, max_dice), st.integers(1, max_sides))
    terms = st.tuples(st.sampled_from("+-"), pools | st.integers(0, 20).map(str))
    rest = draw(st.lists(terms, max_size=max_terms - 1))
    text = " ".join([draw(pools), *(part for term in rest for part in term)])
    return from_tree(tree_of(Dice(text)), text.replace("(", "").replace(")", ""))
