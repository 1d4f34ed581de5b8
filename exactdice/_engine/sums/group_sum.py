"""What the methods for a sum of several kinds of dice have in common."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from exactdice._engine.distribution import Moments, Summand
from exactdice._engine.finite.law import Law
from exactdice._engine.finite.total import Total
from exactdice._engine.sums.group import Group, group_moments, uniform_modes
from exactdice._engine.sums.one_die import dice_of
from exactdice._plans.plan import Plan, ready


class GroupSum(Law):
    """What is known of a sum of groups, whatever method computes it."""

    tight = True

    def __init__(self, groups: list[Group]) -> None:
        span, size = sum(group.span for group in groups), 1
        for group in groups:
            size = min(size * group.size, span + 1)
        total = Total.product(group.total for group in groups)
        super().__init__(0, span, total, step=gcd(*(g.stride for g in groups)), size=size)
        self.groups = groups
        self.dice = sum(group.dice for group in groups)
        self.gapless = all(group.is_uniform and group.stride == 1 for group in groups)
        self.symmetric = all(g.is_uniform or g == g.reflected() for g in groups)

    def summands(self, times: int = 1, scale: int = 1) -> Iterator[Summand]:
        return dice_of(self.groups, times, scale)

    def _moments(self) -> Plan[Moments]:
        return ready(group_moments(self.groups))

    def modes(self) -> Plan[list[range]]:
        return ready(uniform_modes(self.groups)) if self.gapless else super().modes()
