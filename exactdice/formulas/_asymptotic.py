"""The normal approximation, with the first term of Edgeworth's series that does not vanish.

See Petrov, Sums of Independent Random Variables (1975), chapters VI and VII.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import gcd
from typing import Any

import mpmath
from gmpy2 import mpq
from sympy import (
    Expr,
    Function,
    Integer,
    Symbol,
    erfc,
    exp,
    factor,
    lambdify,
    pi,
    sqrt,
    symbols,
    sympify,
)

from exactdice._api.dice import distribution_of
from exactdice._base.errors import TooExpensive, Unsupported
from exactdice._certified import Event, bounds
from exactdice._plans.plan import Plan, combine, ready
from exactdice.formulas import _cumulants
from exactdice.formulas._answer import Parts, event, probability_of, total_in_words, value_at_target
from exactdice.formulas._check import agree, played, powers_in, samples
from exactdice.formulas._evaluate import evaluate
from exactdice.formulas._formula import Formula
from exactdice.formulas._generating import Generating, terms_of
from exactdice.formulas._mechanics import Function as Whole
from exactdice.formulas._mechanics import plan_function
from exactdice.formulas._moments import check_moments, true_moments
from exactdice.formulas._pools import fixed
from exactdice.formulas._steps import Chain, Rounded, Sentence, Step, Together, result
from exactdice.formulas._subject import Instance, Question, Subject
from exactdice.formulas._symbols import (
    X,
    m,
    negated,
    s,
    written_fraction,
    written_product,
    written_sum,
)

_DIGITS = 60  # enough for the error at 10^18 dice
_SHOWN = 10
_MOST_TOTALS = 1500  # over which the largest error is measured
_PLAYED_ERROR = mpq(1, 10**6)  # of a cumulant, from cutting explosions off

_mu, _sigma, _z = symbols("mu sigma z")
_KAPPAS = [_mu, _sigma**2, Symbol("kappa_3"), Symbol("kappa_4")]
_density, _below = Function("phi"), Function("Phi")


def plan_asymptotic(subject: Subject) -> Plan[Formula]:
    if subject.symbols and not subject.is_sum:
        raise Unsupported("the normal approximation is for sums, and this is a keep")
    if s in subject.symbols:  # the fewest sides may leave one face, or faces with a common step
        steps = (_step(subject.fixing({s: sides})) for sides in subject.samples[s])
        subject = replace(
            subject, more_sides=next(k for k, h in enumerate(steps) if h == _step(subject))
        )
    if subject.law.size == 1:
        raise Unsupported("a roll with one total has no normal approximation")
    whole = ready(None) if subject.is_sum else plan_function(subject)
    asked = value_at_target(subject)
    asked = asked if asked.seconds < 0.3 else ready(None)
    return combine(
        lambda *found: _derive(subject, *found), whole, asked, true_moments(subject), seconds=0.3
    )


def _step(subject: Subject, whole: Whole | None = None) -> int:
    """Give the distance between neighbouring totals, which is 0 if there is only one."""
    if whole:
        powers = (list(terms_of(base)) for base, _ in powers_in(whole.function))
        return gcd(*(int(power - each[0]) for each in powers for power in each))
    gaps = []
    for _, shape, scale, _ in subject.kinds:
        low = shape.runs[0][0]
        each = [*(a - low if a == b else 1 for a, b, _ in shape.runs), *(p for p, _ in shape.loop)]
        gaps += [scale * (int(gap) if sympify(gap).is_Integer else 1) for gap in each]
    return gcd(*gaps)


def _derive(subject: Subject, whole: Whole | None, value: Any, truths: list[Any]) -> Formula:
    steps, kappas, more = _from_function(whole) if whole else _from_dice(subject)
    check_moments(subject, tuple(kappas[:2]), truths)
    step, question = _step(subject, whole), subject.question or Question(m, m)
    if not step:
        raise Unsupported("a roll with one total has no normal approximation")
    skewed, parts = kappas[2] != 0, Parts(question)
    low, high, inside, _ = question
    upper = high is None
    shown = 3 if skewed else 4
    steps.append(Together([Chain(a, b) for a, b in zip(_KAPPAS, kappas[:shown], strict=False)]))
    # A tail ends half a step beyond its last total.
    edge = (-1 if upper else 1) * Integer(step) / 2 * int(parts.cumulative)
    plain, corrected = (
        _series(step, skewed, parts.cumulative, upper, fix) for fix in (False, True)
    )
    score = written_fraction(written_sum([m, *[edge] * (edge != 0), negated(_mu)]), _sigma)
    named = Question(None if parts.cumulative and not upper else m, None if upper else m)
    words = (
        "Write {} for the standard normal density" + ", and {} for its integral" * parts.cumulative
    )
    steps += [
        Sentence(
            f"{words}. The normal curve and the first term of Edgeworth's series "
            f"{'' if skewed else 'that does not vanish '}give, for {total_in_words(subject)} {{}},",
            *[Symbol("phi"), Symbol("Phi")][: 1 + parts.cumulative],
            X,
        ),
        result(Chain(event(named), "~", corrected)),
        Sentence("where"),
        Chain(_z, score),
    ]
    if step > 1:
        steps.append(
            Sentence("That is for the totals {} that can occur, which are {} apart.", m, step)
        )

    def answer(series: Expr) -> Expr:
        def at(total: Expr) -> Expr:
            if step > 1 and total.is_Integer and not subject.symbols:
                off = (total - _any_total(subject)) % step
                if off and not parts.cumulative:
                    return Integer(0)
                total += -off % step if upper else -off
            return _worked_out(series, (total + edge - kappas[0]) / sqrt(kappas[1]), kappas)

        return at(low) if upper and inside else parts.written(at, 1).doit()

    expression = answer(corrected)
    if not subject.symbols:
        steps += _errors(subject, answer(plain), expression, value, step, kappas)
    check = f"The cumulants were checked against the numeric engine{samples(subject)}.{more}"
    return Formula(subject, steps, expression, check, value)


def _any_total(subject: Subject) -> int:
    whole = distribution_of(subject.instances[0].roll)
    return int(
        whole.quantile(mpq(1, 2)).as_step()
        if None in (whole.low, whole.high)
        else whole.quantile(mpq(0)).as_step()
    )


def _from_dice(subject: Subject) -> tuple[list[Step], list[Expr], str]:
    steps: list[Step] = []
    kappas, confirmed = [Integer(subject.constant), 0, 0, 0], []
    for place, die in enumerate(Generating(subject).dice):
        own = _cumulants.of_die(die.kind, 4)
        confirmed.append(_check_die(subject, die.kind.one, die.kind.scale, own))
        kappas = [total + die.kind.dice * each for total, each in zip(kappas, own, strict=True)]
        words = (
            "Those of"
            if place
            else "The derivatives of {} at 0 are the cumulants. The first four of"
        )
        logarithm = Function("log")(die.name(exp(Symbol("t"))))
        steps.append(Sentence(f"{words} one {die.label} are", *[logarithm] * (not place)))
        steps.append(Together([Chain(Symbol(f"k_{r}"), each) for r, each in enumerate(own, 1)]))
    steps.append(Sentence("Cumulants add up over the dice, so the whole roll has"))
    more = " Those of each die were checked by playing out its rules." * all(confirmed)
    return steps, list(map(factor, kappas)), more


def _from_function(whole: Whole) -> tuple[list[Step], list[Expr], str]:
    logarithm = Function("log")(Function("G")(exp(Symbol("t"))))
    steps = [*whole.steps, Sentence("The derivatives of {} at 0 are the cumulants,", logarithm)]
    return steps, _cumulants.of_function(whole.function, 4), f" {whole.check}"


def _check_die(subject: Subject, one: Any, scale: int, kappas: Sequence[Expr]) -> bool:
    for sides in subject.samples.get(s, [0]):
        values = {s: sides} if sides else {}
        if not (chances := played(fixed(one, values))):
            return False
        moments = [
            sum(p * (scale * v) ** order for v, p in chances.items()) for order in (1, 2, 3, 4)
        ]
        spare = _PLAYED_ERROR * moments[-1] * (sum(chances.values()) < 1)
        instance = Instance(values, subject.instances[0].roll)
        for order, (kappa, true) in enumerate(
            zip(kappas, _cumulants.from_moments(moments), strict=True), 1
        ):
            agree(f"cumulant {order}", instance, evaluate(kappa, values), true - spare, 2 * spare)
    return True


def _series(step: int, skewed: bool, cumulative: bool, upper: bool, corrected: bool) -> Expr:
    """Write the approximation in z. For a tail of a symmetric roll, the sum's difference from an
    integral (by Euler and Maclaurin) is of the same order as the fourth cumulant's term."""
    order = 3 if skewed else 4
    weight = written_fraction(
        _KAPPAS[order - 1], written_product([6 if skewed else 24, _sigma**order])
    )
    term = written_product([weight, _HERMITE[order - cumulative]])
    if not cumulative:
        peak = written_fraction(written_product([step, _density(_z)]), _sigma)
        return written_product([peak, written_sum([1, term])]) if corrected else peak
    if not skewed:
        lattice = written_fraction(written_product([step**2, _z]), written_product([24, _sigma**2]))
        term = written_sum([term, negated(lattice)])
    tail, change = _below(-_z if upper else _z), written_product([_density(_z), term])
    return written_sum([tail, change if upper else negated(change)]) if corrected else tail


_HERMITE = {2: _z**2 - 1, 3: _z**3 - 3 * _z, 4: _z**4 - 6 * _z**2 + 3}


def _worked_out(series: Expr, score: Expr, kappas: Sequence[Expr]) -> Expr:
    plain = series.doit().replace(_density, lambda z: exp(-(z**2) / 2) / sqrt(2 * pi))
    plain = plain.replace(_below, lambda z: erfc(-z / sqrt(2)) / 2)
    names = dict(zip(_KAPPAS[2:], kappas[2:], strict=True))
    return plain.xreplace({_z: score, _sigma: sqrt(kappas[1]), **names})


def _errors(
    subject: Subject, plain: Expr, corrected: Expr, value: Any, step: int, kappas: Sequence[Expr]
) -> Iterator[Step]:
    """Measure both against the true chance: where it was asked, or where they are farthest off."""
    question = subject.question or Question(m, m)
    whole = distribution_of(subject.instances[0].roll)
    digits = _DIGITS + 2 * len(str(int(kappas[0])))
    functions = [lambdify(m, each.evalf(digits), "mpmath") for each in (plain, corrected)]
    with mpmath.workdps(digits):
        totals: Sequence[int] = [0]
        if question.has_letter:
            centre, reach = int(kappas[0]), 5 * int(sqrt(kappas[1])) + 2 * step
            centre -= (centre - _any_total(subject)) % step if step > 1 else 0
            steps = reach // step
            many = 2 * steps <= _MOST_TOTALS and whole.chance(None, centre).seconds * steps < 1
            totals = range(centre - steps * step, centre + reach, step) if many else [centre]
        truths = {total: _true_chance(subject, question, total) for total in totals}
        if None in truths.values():
            yield Sentence("The true chance is out of reach, so the error was not measured.")
            return
        errors = [{t: f(mpmath.mpf(t)) - p for t, p in truths.items()} for f in functions]
        total = max(totals, key=lambda t: abs(errors[1][t]))
        if question.has_letter:
            where = (
                "Within five deviations of the mean it is farthest off" if totals[1:] else "Take it"
            )
            yield Sentence(f"{where} at {{}}.", Chain(m, total))
        name = event(question.at(total))
        exact = [probability_of(subject, value)] if value is not None else []
        yield Sentence("The true chance is")
        yield Chain(name, *exact, "~", _rounded(truths[total], _SHOWN))
        yield Sentence("and the formula gives")
        yield Together(
            [
                Chain(Symbol("estimate"), "~", _rounded(truths[total] + errors[1][total], _SHOWN)),
                Chain(Symbol("error"), "~", _rounded(errors[1][total], 2)),
            ]
        )
        yield Sentence(
            "The normal curve alone is off by {}" + (" at its worst." if totals[1:] else "."),
            _rounded(max(errors[0].values(), key=abs), 2),
        )


def _true_chance(subject: Subject, question: Question, total: int) -> Any:
    low, high = question.numbers(total)
    asked = Event(distribution_of(subject.instances[0].roll), low, high, question.inside)
    with suppress(TooExpensive, Unsupported):
        return mpmath.mpf(bounds(asked, _DIGITS).decimal)
    return None


def _rounded(value: Any, digits: int) -> Rounded:
    return Rounded(mpmath.nstr(value, digits, min_fixed=-5, strip_zeros=False).replace("e+", "e"))
