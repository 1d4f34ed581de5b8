"""Remarks on modifiers that change nothing, which are seldom what their writer meant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from exactdice._base.errors import excerpt
from exactdice._notation.spelling import spell, spell_modifier
from exactdice._tree.die import Die
from exactdice._tree.faces import split
from exactdice._tree.modifiers import (
    Clamp,
    Explode,
    Keep,
    Modifier,
    Reroll,
    Select,
    Successes,
    kept_ranks,
)
from exactdice._tree.nodes import Modified, Node, OfPool, Pool, Rolled, Several, Sum, walk
from exactdice._tree.selectors import ranks_of
from exactdice._tree.stages import made, makes_the_die


def idle_modifiers(node: Node) -> Iterator[str]:
    """Name each modifier of a tree that has no effect, and say why."""
    for part in walk(node):
        match part:
            case Modified(Pool(dice, die), modifiers):
                idle = _idle(dice, die, modifiers)
            case Rolled(_, Die() as die, modifiers):
                idle = _idle(None, die, modifiers)
            case Several(members, modifiers):
                idle = _idle(len(members), None, modifiers)
            case OfPool("nth", Pool(dice, _), Sum((), place)) if place > dice:
                yield f"{excerpt(spell(part), 40)} is 0: the pool has no such die"
                continue
            case _:
                continue
        for modifier, why in idle:
            if isinstance(part, Several) and len(part.members) == 1:
                why = "a group's members are parted by commas, and this has one"
            effect = "counts nothing" if isinstance(modifier, Successes) else "has no effect"
            yield f"{spell_modifier(modifier)} {effect} in {excerpt(spell(part), 40)}: {why}"


def _idle(
    dice: int | None, written: Die | None, modifiers: Sequence[Modifier]
) -> Iterator[tuple[Modifier, str]]:
    """Follow the number of dice, and the faces that they can show, while these are known."""
    die = written
    for step in modifiers:
        if isinstance(step, Keep):
            staying = None if dice is None else kept_ranks([step], dice)
            if (step.drop and not step.number) or (dice and staying == range(dice)):
                yield step, "it drops no die"
            dice = None if staying is None else staying.stop - staying.start
            continue
        if die and isinstance(step, Successes) and not split(die, step.success)[0].runs:
            yield step, "no die can show that; a comparison of the total has spaces around it"
        if die and _misses(step, die):
            yield step, "no face is touched by it"
            continue
        dice = None if isinstance(step, Explode | Select) else dice
        die = made(die, step, written) if die and written and makes_the_die(step) else None


def _misses(step: Modifier, die: Die) -> bool:
    if isinstance(step, Clamp):
        return (step.apply(die.low), step.apply(die.high)) == (die.low, die.high)
    if not isinstance(step, Reroll | Explode | Select) or not step.test or ranks_of(step.test):
        return False
    selected, others = split(die, step.test)
    return not (others if isinstance(step, Select) and not step.drop else selected).runs
