"""The two commonest questions as functions, and the rolls that such functions take."""

from __future__ import annotations

from operator import index

from exactdice._api.dice import Dice, from_tree, tree_of
from exactdice._base.budget import BudgetLike
from exactdice._base.errors import InputError, NotationError, excerpt
from exactdice._base.ratio import Ratio
from exactdice._tree import algebra
from exactdice._tree.die import Die
from exactdice._tree.nodes import Node, Pool


def count(
    *, dice: int, sides: int, target: int, mod: int | None = None, budget: BudgetLike = None
) -> int:
    """Count the ways for ``dice`` dice of ``sides`` sides to total ``target``.

    >>> count(dice=10, sides=6, target=31)
    3393610
    """
    return plain_dice(dice, sides).count(target, mod=mod, budget=budget)


def probability(comparison: str | Dice, *, budget: BudgetLike = None) -> Ratio:
    """Give the probability that a comparison holds.

    >>> probability("8 <= 3d6 <= 12")
    Ratio(125, 216)
    """
    return as_comparison(comparison).pmf(1, budget=budget)


def plain_dice(dice: int, sides: int) -> Dice:
    if index(dice) < 0:
        raise InputError("the number of dice cannot be negative")
    if index(sides) < 1:
        raise InputError("a die needs at least one side")
    return from_tree(
        Pool(algebra.bounded(index(dice)), Die.standard(algebra.bounded(index(sides))))
    )


def as_dice(roll: str | Dice, dialect: str | None = None) -> Dice:
    return roll if isinstance(roll, Dice) else Dice(roll, dialect=dialect)


def as_comparison(comparison: str | Dice) -> Dice:
    comparison_of(roll := as_dice(comparison))
    return roll


def comparison_of(roll: Dice) -> Node:
    """Give the tree of a roll that must be a comparison."""
    if not algebra.is_comparison(node := tree_of(roll)):
        shown = excerpt(roll.expression, 40)
        raise NotationError(
            f"a probability needs a comparison, and {shown} is a roll",
            hint=f'compare it with something, in quotes: "{shown} >= 10"',
        )
    return node
