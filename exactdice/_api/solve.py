"""The fewest dice that reach a chance."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import count
from math import erfc, sqrt
from typing import NamedTuple

from exactdice._api.bounds import DIGITS, event_of
from exactdice._api.chances import as_chance
from exactdice._api.dice import Dice, distribution_of, from_tree
from exactdice._api.functions import comparison_of
from exactdice._base.budget import BudgetLike
from exactdice._base.errors import NotationError, TooExpensive
from exactdice._base.ratio import Ratio, as_mpq
from exactdice._base.wording import option
from exactdice._certified import Bounds, bounds, reaches
from exactdice._kernels.search import first_true
from exactdice._notation import in_words, parse
from exactdice._plans.meter import seconds_left, spending
from exactdice._tree import algebra
from exactdice._tree.die import Die
from exactdice._tree.modifiers import Clamp, Explode, Keep, Reroll, acts_on_each_die
from exactdice._tree.nodes import (
    Modified,
    Node,
    Parameter,
    Pool,
    Rolled,
    RolledRepeat,
    Sum,
)
from exactdice._tree.stages import stages

_N = Parameter("N")
_MOST_DICE = 10**18
_SCANNING = 0.1  # the share of the budget for trying each N in turn


class Solution(NamedTuple):
    """``dice`` and ``probability`` are None if no number of dice will do; ``reason`` says why.

    The number of dice is always exact. Its probability is ``Bounds`` where the fraction is over
    the budget.
    """

    dice: int | None
    probability: Ratio | Bounds | None
    reason: str | None = None


def solve(
    comparison: str,
    chance: Fraction | float | str,
    *,
    dialect: str | None = None,
    certified: bool = False,
    budget: BudgetLike = None,
) -> Solution:
    """Find the least N, from 1, for which a comparison holds with at least the given chance.

    With ``certified``, its probability is given as bounds even where the fraction is affordable.

    >>> solve("Nd6 > 100", "99%").dice
    36
    """
    with spending(budget):
        return _Search(comparison, as_chance(chance), dialect, certified).run()


def reading(comparison: str, dialect: str | None) -> str:
    """Give a comparison that has an N in words."""
    return in_words(parse(comparison, dialect=dialect, symbols={"n": _N}))


class _Search:
    """Bisects where the chance can only grow with N, and otherwise tries each N in turn."""

    def __init__(self, text: str, goal: Ratio, dialect: str | None, certified: bool) -> None:
        self._text, self._goal, self._dialect, self._certified = text, goal, dialect, certified
        self._event = cache(lambda dice: event_of(self._comparison(dice)))
        tree = parse(text, dialect=dialect, symbols={"n": _N})
        self._roll, self._low, self._high, self._inside = _interval(from_tree(tree, text.strip()))
        if not algebra.has_parameter(tree):
            raise NotationError("write N for the number of dice", hint='for example: "Nd6 > 100"')

    def _comparison(self, dice: int) -> Dice:
        symbols = {"n": algebra.constant(dice)}
        return from_tree(parse(self._text, dialect=self._dialect, symbols=symbols))

    def _reaches(self, dice: int) -> bool:
        return reaches(self._event(dice), as_mpq(self._goal))

    def _found(self, dice: int) -> Solution:
        if not self._certified:
            with suppress(TooExpensive):
                return Solution(dice, self._event(dice).plan().within())
        return Solution(dice, bounds(self._event(dice), DIGITS))

    def run(self) -> Solution:
        if self._reaches(1):
            return self._found(1)
        whole = algebra.as_sum(self._roll)
        growing = [term for term in whole.terms if algebra.has_parameter(term[1])]
        rest = Sum(tuple(term for term in whole.terms if term not in growing), whole.constant)
        steps = [self._step(scale, roll) for scale, roll in growing]
        if None in steps:
            return self._scan(None)
        step = from_tree(algebra.add(*(algebra.scale(1, s[0]) for s in steps if s)))
        keeps = [s[1] for s in steps if s and s[1]]
        if (self._low is None) == (self._high is None) or (keeps and len(steps) > 1):
            return self._scan(
                None if keeps or not self._inside else self._horizon(step, from_tree(rest))
            )
        # From here the question is whether sign * roll is large enough.
        sign = 1 if self._high is None else -1
        least, most = (sign * step).min(), (sign * step).max()
        if most is not None and most <= 0:
            return Solution(None, None, "more dice never make it more likely")
        if least is None or least < 0:
            return self._scan(None if keeps else self._horizon(step, from_tree(rest)))
        reason = self._out_of_reach(
            sign * step, keeps[0] if keeps else None, sign * from_tree(rest), sign
        )
        if reason:
            return Solution(None, None, reason)
        fewest = first_true(self._reaches, 2, _MOST_DICE + 1, 2 if keeps else self._guess(sign))
        if fewest > _MOST_DICE:
            raise TooExpensive("no N up to 10^18 reaches that chance")
        return self._found(fewest)

    def _step(self, scale: int, roll: Node) -> tuple[Node, int] | None:
        """Give what one more die can add, and how many are kept: 0 for all, -1 for all but some."""
        match roll:
            case Rolled(Parameter(), Die() as die, ()):
                return algebra.scale(scale, Pool(1, die)), 0
            case RolledRepeat(Parameter(), one) if not algebra.has_parameter(one):
                return algebra.scale(scale, one), 0
            case Rolled(Parameter(), Die() as die, modifiers):
                if stages(die, modifiers).rest and not all(map(acts_on_each_die, modifiers)):
                    return None
                keeps = [each for each in modifiers if isinstance(each, Keep)]
                others = tuple(each for each in modifiers if not isinstance(each, Keep))
                one = Modified(Pool(1, die), others)
                if not keeps:
                    return algebra.scale(scale, one), 0
                kinds = {e.kind for e in others if isinstance(e, Explode)} - {"compound"}
                simple = not kinds and all(
                    isinstance(each, Reroll | Explode | Clamp) for each in others
                )
                if (
                    simple
                    and len(keeps) == 1
                    and keeps[0].highest != keeps[0].drop
                    and keeps[0].number
                ):
                    low = from_tree(one).min()
                    if low is not None and low >= 0:
                        return algebra.scale(scale, one), -1 if keeps[0].drop else keeps[0].number
        return None

    def _out_of_reach(self, step: Dice, kept: int | None, rest: Dice, sign: int) -> str | None:
        """Compare the goal with the limit of a chance that only grows with the dice."""
        needed = self._low if sign > 0 else -(self._high or 0)
        assert needed is not None
        best, worst = step.max(), step.min() or 0
        if kept and kept > 0 and best is not None:
            limit = rest.at_least(needed - kept * best)
            if self._goal < limit or (self._goal == limit and self._reaches(kept)):
                return None
            return (
                f"with any number of dice the chance is below {limit:.4%}"
                if limit
                else "it can never happen"
            )
        floor = rest.min()
        if self._goal < 1 or (kept and kept > 0 and self._reaches(kept)):
            return None
        certain = floor is not None and worst > 0 and not (kept and kept > 0)
        return None if certain else "no number of dice makes it certain"

    def _guess(self, sign: int) -> int:
        """Solve the normal approximation, which leaves a few tails to compute."""
        bound = self._low - 0.5 if self._low is not None else (self._high or 0) + 0.5

        def likely(dice: int) -> bool:
            roll = from_tree(_interval(self._comparison(dice))[0])
            gap, variance = sign * (roll.mean() - Fraction(bound)), roll.variance()
            if gap * gap > 1500 * variance:
                return bool(gap > 0)
            score = sqrt(gap * gap / variance) * (1 if gap > 0 else -1)
            return bool(erfc(-score / sqrt(2)) / 2 >= self._goal)

        return first_true(likely, 2, _MOST_DICE, 2)

    def _horizon(self, step: Dice, rest: Dice) -> int | None:
        """Find an N from which the chance stays below the goal, if the total drifts out of range.

        By Cantelli's inequality, a total that is d short on average gets there with a chance of at
        most v / (v + d^2), and d^2 / v grows with N from the point where it first rules N out.
        """
        drift = step.mean()
        edge = self._high if drift > 0 else self._low
        if not drift:
            return self._balanced(step, rest)
        if edge is None:
            return None

        def hopeless(dice: int) -> bool:
            short = (rest.mean() + dice * drift - edge) * (1 if drift > 0 else -1)
            variance = rest.variance() + dice * step.variance()
            growing = 2 * abs(drift) * variance >= short * step.variance()
            return bool(short > 0 and growing and variance < self._goal * (variance + short**2))

        return first_true(hopeless, 1, _MOST_DICE, 1)

    def _balanced(self, step: Dice, rest: Dice) -> int | None:
        """A symmetric total passes its centre at most half the time."""
        centre = rest.mean()
        beyond = (self._low is not None and self._low > centre) or (
            self._high is not None and self._high < centre
        )
        symmetric = all(distribution_of(roll).symmetric for roll in (step, rest))
        return 1 if beyond and symmetric and self._goal > Fraction(1, 2) else None

    def _scan(self, horizon: int | None) -> Solution:
        """Try each N in turn, for a chance that may rise and fall."""
        left = seconds_left() * _SCANNING
        for dice in count(2):
            if horizon is not None and dice > horizon:
                return Solution(None, None, "the chance never gets that high")
            left -= 5e-4 + 2 * self._event(dice).plan().seconds
            if left < 0:
                break
            if self._reaches(dice):
                return self._found(dice)
        raise TooExpensive(
            f"no N up to {dice - 1:,} reaches that chance\n"
            "  it may rise and fall with N, so each is tried; "
            f"a larger {option('budget=', '--budget')} tries more"
        )


def _interval(comparison: Dice) -> tuple[Node, int | None, int | None, bool]:
    return algebra.as_interval(comparison_of(comparison))
