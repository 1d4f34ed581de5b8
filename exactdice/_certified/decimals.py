"""Bounds as decimal text."""

from __future__ import annotations

from typing import NamedTuple

from exactdice._base.digits import digits as decimal_digits
from exactdice._base.ratio import Ratio, positional

#: A number that lies from the first to the second, times 10 to the third.
Decimals = tuple[int, int, int]

GUARD = 3  # digits of the bounds beyond those asked for


class Bounds(NamedTuple):
    """Decimal text, since the exponents can be beyond any float or ``Decimal``.

    The probability lies from ``lower`` to ``upper``. ``decimal`` is within one unit of its last
    digit, and so is ``complement``, which is 1 minus the probability.
    """

    lower: str
    upper: str
    decimal: str
    complement: str


def of_exact(chance: Ratio, digits: int) -> Bounds:
    if chance.denominator == 1:
        return Bounds(str(chance), str(chance), str(chance), str(1 - chance))

    def enclosed(value: Ratio) -> Decimals:
        exponent = int(f"{value:.20e}".partition("e")[2]) - digits - GUARD + 1
        top, bottom = (value / Ratio(10) ** exponent).as_integer_ratio()
        return top // bottom, -(-top // bottom), exponent

    return of_decimals(enclosed(chance), enclosed(1 - chance), digits)


def of_decimals(chance: Decimals, rest: Decimals, digits: int) -> Bounds:
    low, high, exponent = chance
    if not (high and rest[1]):
        return of_exact(Ratio(high), digits)
    upper = "1" if len(decimal_digits(high)) + exponent > 0 else _text(high, exponent)
    return Bounds(_text(low, exponent), upper, _rounded(chance, digits), _rounded(rest, digits))


def _rounded(enclosure: Decimals, digits: int) -> str:
    low, high, exponent = enclosure
    dropped = len(decimal_digits((low + high) // 2)) - digits
    figures = round(Ratio(low + high, 2 * 10**dropped))
    if len(decimal_digits(figures)) + dropped + exponent > 0:  # it is not certain, so never write 1
        return "0." + "9" * digits
    text = decimal_digits(figures)
    return _text(int(text[:digits]), exponent + dropped + len(text) - digits)


def _text(figures: int, exponent: int) -> str:
    text = decimal_digits(figures)
    first = exponent + len(text) - 1
    return positional(text, first) if first >= -6 else f"{positional(text, 0)}e{first}"
