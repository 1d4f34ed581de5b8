"""Random rules, each beside a function that enumerates it. Nothing here comes from the package.

A function takes the names in scope, each a tuple of dice, and gives the chance of each result.
"""

import operator
from collections import Counter, namedtuple
from fractions import Fraction
from functools import cache
from itertools import permutations, product

from hypothesis import strategies as st

Rule = namedtuple("Rule", "text table")
Scope = namedtuple("Scope", "numbers pools words", defaults=[(), (), ()])

RELATIONS = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq,
    "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip
ARITHMETIC = {
    "({}) + ({})": operator.add,
    "({}) - ({})": operator.sub,
    "({})*({})": operator.mul,
    "max({}, {})": max,
    "min({}, {})": min,
    "({}) // ({})": operator.floordiv,
    "({}) % ({})": operator.mod,
}


def longest_run(hand):
    return max(
        (k for k in range(1, 9) for f in hand if set(range(f, f + k)) <= set(hand)), default=0
    )


FUNCTIONS = {
    "highest({}, {})": lambda hand, k: sum(sorted(hand, reverse=True)[:k]),
    "lowest({}, {})": lambda hand, k: sum(sorted(hand)[:k]),
    "nth({}, {})": lambda hand, k: sum(sorted(hand, reverse=True)[k - 1 : k]),
    "sets({}, {})": lambda hand, k: sum(hand.count(face) >= k for face in set(hand)),
    "largest_set({})": lambda hand, _: max(map(hand.count, hand), default=0),
    "distinct({})": lambda hand, _: len(set(hand)),
    "longest_run({})": lambda hand, _: longest_run(hand),
}
MODIFIERS = {
    "": lambda hand: hand,
    "kh2": lambda hand: hand[-2:],
    "dl1": lambda hand: hand[1:],
    "dh1": lambda hand: hand[:-1],
    "min2": lambda hand: [max(2, face) for face in hand],
    "kh2cs>=3": lambda hand: [int(face >= 3) for face in hand[-2:]],
    "keep{>1}": lambda hand: [face for face in hand if face > 1],
}


class Never(Exception):
    """A condition cannot hold."""


def then(table, following):
    found = Counter()
    for value, chance in table.items():
        for result, share in following(value).items():
            found[result] += chance * share
    return found


def sure(value):
    return {value: Fraction(1)}


def among(values):
    return {value: Fraction(ways, len(values)) for value, ways in Counter(values).items()}


def applied(text, function, *rules):
    def table(names):
        found = sure(())
        for rule in rules:
            each = rule.table(names)
            found = then(found, lambda got, each=each: {(*got, v): p for v, p in each.items()})
        return then(found, lambda got: sure(function(*got)))

    return Rule(text.format(*(rule.text for rule in rules)), table)


def fixed(text, table):
    return Rule(text, lambda _: table)


def choice(test, yes, no):
    def table(names):
        truths = then(test.table(names), lambda value: sure(bool(value)))
        return then(truths, lambda holds: (yes if holds else no).table(names))

    return table


def numbers(low, high):
    return st.integers(low, high).map(lambda number: fixed(str(number), sure(number)))


@cache
def all_hands(faces, dice, replaced):
    hands = product(faces, repeat=dice) if replaced else permutations(faces, dice)
    return among([tuple(sorted(hand)) for hand in hands])


@st.composite
def pools(draw, scope, depth):
    kind = draw(
        st.sampled_from(["dice", "dice", "cards", "name", "group", "copies", "mixed", "rolled"])
    )
    if kind == "name" and scope.pools:
        name = draw(st.sampled_from(scope.pools))
        return Rule(name, lambda names: sure(names[name]))
    if kind == "mixed" and depth:
        parts = draw(pools(scope, 0)), draw(pools(scope._replace(pools=()), 0))
        return applied("{} + {}", operator.add, *parts)
    size, faces = (
        draw(st.integers(0, 3)),
        draw(st.sampled_from([(1, 2, 3), (1, 2, 2, 4), (-1, 0, 3)])),
    )
    die = "d{" + ",".join(map(str, faces)) + "}"
    if kind == "group" and depth:
        members = draw(st.lists(totals(scope, 0), min_size=2, max_size=3))
        pool = applied("{{" + ", ".join(["{}"] * len(members)) + "}}", lambda *hand: hand, *members)
    elif kind == "copies" and depth:
        one = draw(totals(scope, 0))
        pool = applied(
            f"pool({size}, 0+({{}}))" if size else "pool(0, d2)", lambda *hand: hand, *[one] * size
        )
    elif kind == "rolled":
        pool = fixed(f"(d2){die}", then(among([1, 2]), lambda dice: all_hands(faces, dice, True)))
    else:
        text = f"draw({size}, {die})" if kind == "cards" else f"{size}{die}"
        pool = fixed(text, all_hands(faces, size, kind != "cards"))
    modifier = draw(st.sampled_from(["", "", *MODIFIERS]))
    changed = applied("{}", lambda hand: tuple(MODIFIERS[modifier](sorted(hand))), pool)
    return changed._replace(text=pool.text + modifier)


@st.composite
def of_pools(draw, scope, depth):
    named = [Rule(name, lambda names, name=name: sure(names[name])) for name in scope.pools]
    pool = draw(st.one_of(*map(st.just, named * 2), pools(scope, depth)))
    if draw(st.booleans()):
        relation, bound = (
            draw(st.sampled_from(list(RELATIONS))),
            draw(numbers(0, 4) | totals(scope, 0)),
        )
        test = RELATIONS[relation]
        return applied(
            f"count({{}}, {relation}{{}})", lambda h, k: sum(test(f, k) for f in h), pool, bound
        )
    form = draw(st.sampled_from(list(FUNCTIONS)))
    return applied(form, FUNCTIONS[form], pool, draw(numbers(1, 3)))


@st.composite
def tests(draw, scope, depth):
    kind = draw(
        st.sampled_from(["compare", "compare", "range", "and", "or", "not", "same", "total"])
    )
    if kind in ("and", "or", "not") and depth:
        first, second = draw(tests(scope, depth - 1)), draw(tests(scope, depth - 1))
        yes, no, truth = (
            fixed("", sure(1)),
            fixed("", sure(0)),
            applied("", lambda v: int(bool(v)), second),
        )
        if kind == "not":
            return Rule(f"not ({first.text})", choice(first, no, yes))
        table = choice(first, truth, no) if kind == "and" else choice(first, yes, truth)
        return Rule(f"({first.text}) {kind} ({second.text})", table)
    if kind == "same":
        relation, sides = draw(st.sampled_from(["=", "!="])), [draw(words(scope, 0)) for _ in "ab"]
        return applied(f"({{}}) {relation} ({{}})", lambda *v: int(RELATIONS[relation](*v)), *sides)
    left = draw(totals(scope, max(0, depth - 1)))
    if kind == "range":
        return applied("2 <= ({}) <= 5", lambda value: int(2 <= value <= 5), left)
    if kind == "total":
        return left
    relation, right = (
        draw(st.sampled_from(list(RELATIONS))),
        draw(numbers(-1, 7) | totals(scope, 0)),
    )
    return applied(
        f"({{}}) {relation} ({{}})", lambda *v: int(RELATIONS[relation](*v)), left, right
    )


@st.composite
def conditionals(draw, results, scope, depth):
    test, yes, no = (
        draw(tests(scope, depth)),
        draw(results(scope, depth)),
        draw(results(scope, depth)),
    )
    return Rule(f"if {test.text} then ({yes.text}) else ({no.text})", choice(test, yes, no))


@st.composite
def lets(draw, results, scope, depth):
    bindings = []
    for name in draw(
        st.lists(st.sampled_from(["a", "h", "dmg"]), min_size=1, max_size=2, unique=True)
    ):
        kind = draw(st.sampled_from(["numbers", "numbers", "pools", "pools", "words"]))
        value = draw(
            {"numbers": totals, "pools": pools, "words": words}[kind](scope, min(1, depth))
        )
        if kind != "pools":
            value = applied("{}", lambda result: (result,), value)
        scope = Scope(*(tuple(each for each in names if each != name) for names in scope))
        scope = scope._replace(**{kind: (*getattr(scope, kind), name)})
        bindings.append((name, value))
    body, given = (
        draw(results(scope, depth)),
        draw(st.none() | st.none() | tests(scope, min(1, depth))),
    )
    last = choice(given, body, fixed("", sure(Never))) if given else body.table

    def bound(names, place):
        if place == len(bindings):
            return last(names)
        name, value = bindings[place]
        return then(value.table(names), lambda hand: bound(names | {name: hand}, place + 1))

    def table(names):
        found = dict(bound(names, 0))
        if not (share := 1 - found.pop(Never, 0)):
            raise Never
        return {value: chance / share for value, chance in found.items()}

    named = ", ".join(f"{name} = ({value.text})" for name, value in bindings)
    return Rule(f"let {named} in ({body.text})" + (f" given {given.text}" if given else ""), table)


@st.composite
def totals(draw, scope=Scope(), depth=2):  # noqa: B008
    kinds = ["number", "die", "name", "name", "name"]
    kinds += ["sum", "sum", "sum", "if", "let", "let", "pool", "pool", "test", "times"] * bool(
        depth
    )
    kinds += ["pool"] * 3 * bool(scope.pools)
    kind = draw(st.sampled_from(kinds))
    if kind == "name" and (names := scope.numbers + scope.pools):
        name = draw(st.sampled_from(names))
        return Rule(name, lambda names: sure(sum(names[name])))
    if kind == "sum":
        form = draw(st.sampled_from(list(ARITHMETIC)))
        return applied(form, ARITHMETIC[form], *(draw(totals(scope, depth - 1)) for _ in "ab"))
    if kind == "times":
        one = draw(totals(scope, depth - 1))
        return applied("2@({})", operator.add, one, one)
    if kind in ("if", "let"):
        return draw((conditionals if kind == "if" else lets)(totals, scope, depth - 1))
    if kind == "pool":
        return draw(of_pools(scope, depth - 1) if depth else shallow_function(scope))
    if kind == "test":
        return draw(tests(scope, depth - 1))
    if kind == "number":
        return draw(numbers(-2, 6))
    sides = draw(st.sampled_from([2, 3, 7]))
    return fixed(f"d{sides}", among(range(1, sides + 1)))


@st.composite
def shallow_function(draw, scope):
    name, bound = draw(st.sampled_from(scope.pools)), draw(numbers(1, 3))
    pool = Rule(name, lambda names: sure(names[name]))
    forms = FUNCTIONS | {"count({}, >={})": lambda hand, k: sum(face >= k for face in hand)}
    form = draw(st.sampled_from([*forms, "count({}, >={})", "count({}, >={})"]))
    return applied(form, forms[form], pool, bound)


@st.composite
def words(draw, scope=Scope(), depth=2):  # noqa: B008
    """Rules whose results need not be numbers."""
    kind = draw(
        st.sampled_from(["text", "die", "name", "name"] + ["if", "let", "joint"] * 2 * bool(depth))
    )
    if kind == "name" and scope.words:
        name = draw(st.sampled_from(scope.words))
        return Rule(name, lambda names: sure(names[name][0]))
    if kind in ("if", "let"):
        results = words if draw(st.booleans()) else lambda *at: words(*at) | totals(*at)
        return draw((conditionals if kind == "if" else lets)(results, scope, depth - 1))
    if kind == "joint":
        parts = (
            draw(words(scope, depth - 1) | totals(scope, depth - 1)),
            draw(totals(scope, depth - 1)),
        )
        return applied("joint({}, {})", lambda *both: both, *parts)
    if kind == "die":
        return fixed('d{"hit":2, "miss", 3}', among(["hit", "hit", "miss", 3]))
    text = draw(st.sampled_from(["hit", "miss"]))
    return fixed(f"'{text}'", sure(text))


def rules():
    return st.one_of(
        lets(totals, Scope(), 2),
        lets(totals, Scope(), 1),
        lets(words, Scope(), 1),
        totals(),
        words(),
    )
