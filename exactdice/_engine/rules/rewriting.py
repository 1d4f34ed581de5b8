"""Putting results in place of names, and working out at once whatever that settles."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from exactdice._engine.rules.measures import holds, measure_of
from exactdice._tree import algebra
from exactdice._tree.algebra import constant, constant_value, literal, literal_value
from exactdice._tree.die import Die
from exactdice._tree.nodes import (
    Between,
    Compare,
    Copied,
    Drawn,
    If,
    Joint,
    Let,
    Logic,
    Name,
    Node,
    OfPool,
    Operation,
    Relation,
    Remainder,
    Repeat,
    Rolled,
    RolledRepeat,
    Same,
    Several,
    Sum,
    parts,
    sort_of,
)
from exactdice._tree.pools import drawn

Change = Callable[[Node], Node]

_NONE = frozenset[str]()


def free_names(node: Node) -> frozenset[str]:
    """Give the names that a node uses and does not bind. No name is bound inside its own scope."""
    found: frozenset[str] | None = node.cache.get("names")
    if found is None:
        found = frozenset([node.name]) if isinstance(node, Name) else _NONE
        found = found.union(*map(free_names, parts(node)))
        if isinstance(node, Let):
            found = found.difference(name for name, _ in node.bindings)
        node.cache["names"] = found
    return found


def pooled_names(node: Node) -> frozenset[str]:
    """Give the names whose separate dice are looked at, with those that this very node binds."""
    found: frozenset[str] | None = node.cache.get("pooled")
    if found is None:
        found = _NONE.union(*(pooled_names(part) & free_names(part) for part in parts(node)))
        if isinstance(node, OfPool):
            found |= names_in_pool(node.pool)
        for name, roll in reversed(node.bindings) if isinstance(node, Let) else ():
            found |= names_in_pool(roll) if name in found else _NONE
        node.cache["pooled"] = found
    return found


def names_in_pool(pool: Node) -> frozenset[str]:
    return frozenset(part.name for _, part in algebra.as_sum(pool).terms if isinstance(part, Name))


def is_used_once(node: Node, name: str) -> bool:
    """Tell whether a name's own roll could stand in its place, and no method would be lost."""

    def uses(node: Node) -> int:
        if name not in free_names(node):
            return 0
        match node:
            case Name():
                return 1
            case If(cases, otherwise):
                tests, results = zip(*cases, strict=True)
                return sum(map(uses, tests)) + max(map(uses, (*results, otherwise)))
            case RolledRepeat(number, roll) | Copied(number, roll):
                return uses(number) + 2 * uses(roll)
            case Let(condition=None):
                pass
            case Repeat() | OfPool() | Let():
                return 2
        return sum(map(uses, parts(node)))

    return sum(map(uses, parts(node))) <= 1


class Rewriter:
    """Visits the parts that use some names. ``replaced`` may give one a new form."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = frozenset(names)

    def __call__(self, node: Any) -> Any:
        if self._names.isdisjoint(free_names(node)):
            return node
        return self.replaced(node)

    def replaced(self, node: Node) -> Node:
        return rebuilt(node, self)


class Substitution(Rewriter):
    def __init__(self, values: Mapping[str, Node]) -> None:
        super().__init__(values)
        self._values = values

    def replaced(self, node: Node) -> Node:
        return self._values[node.name] if type(node) is Name else rebuilt(node, self)


def rebuilt(node: Node, change: Change) -> Node:
    """Make a node again from its changed parts. A fault waits until the part is rolled."""
    match node:
        case Sum(terms, offset):
            return _added([(times, change(roll)) for times, roll in terms], offset)
        case Compare(left, relation, right) | Same(left, relation, right):
            return compared(change(left), relation, change(right), same=type(node) is Same)
        case If(cases, otherwise):
            return _chosen(cases, otherwise, change)
        case Let(bindings, body, condition):
            changed = tuple([(name, change(roll)) for name, roll in bindings])
            return Let(changed, change(body), condition and change(condition))
        case Logic(word, operands):
            return _logic(word, operands, change)
        case Between(low, roll, high):
            value = constant_value(roll := change(roll))
            return (
                Between(low, roll, high) if value is None else constant(int(low <= value <= high))
            )
        case Joint(members):
            values = list(map(literal_value, members := tuple(map(change, members))))
            return Joint(members) if None in values else literal(tuple(values))
        case Operation(name, operands):
            return _operation(name, tuple(map(change, operands)))
        case Remainder(dividend, divisor, truncated):
            return algebra.remainder(change(dividend), change(divisor), truncated=truncated)
        case Repeat(times, roll):
            return algebra.repeat(times, change(roll))
        case RolledRepeat(number, roll):
            number, roll = change(number), change(roll)
            negative = (constant_value(number) or 0) < 0
            return (RolledRepeat if negative else algebra.repeat_rolled)(number, roll)
        case Rolled(number, die, modifiers):
            faces = die if isinstance(die, Die) else change(die)
            return algebra.pool_of(change(number), faces, modifiers)
        case Several(members, modifiers):
            return Several(tuple(map(change, members)), modifiers)
        case Copied(number, roll, modifiers):
            return algebra.copies_of(change(number), change(roll), modifiers)
        case Drawn(number, deck, modifiers):
            return drawn(change(number), deck, modifiers)
        case OfPool(pool=pool, argument=argument):
            return _of_pool(
                node._replace(pool=change(pool), argument=argument and change(argument))
            )
    return node


def compared(left: Node, relation: Relation, right: Node, *, same: bool = False) -> Node:
    """With ``same``, the sides need not be numbers."""
    value = literal_value if same else constant_value
    if (first := value(left)) is not None and (second := value(right)) is not None:
        return constant(int(holds(first, relation, second)))
    sorts = {sort_of(left), sort_of(right)} if same else {"number"}
    if sorts == {"number", "named"}:
        return constant(int(relation == "!="))
    return (Compare if sorts == {"number"} else Same)(left, relation, right)


def _added(terms: list[tuple[int, Node]], offset: int) -> Node:
    rolled = []
    for times, roll in terms:
        if (value := constant_value(roll)) is None:
            rolled.append(algebra.scale(times, roll))
        else:
            offset += times * value
    return algebra.add(*rolled, constant(offset)) if rolled else constant(offset)


def _chosen(cases: Iterable[tuple[Node, Node]], otherwise: Node, change: Change) -> Node:
    open_ones = []
    for condition, result in cases:
        if (value := constant_value(condition := change(condition))) is None:
            open_ones.append((condition, change(result)))
        elif value:
            otherwise = result
            break
    return If(tuple(open_ones), change(otherwise)) if open_ones else change(otherwise)


def _logic(word: Any, operands: Iterable[Node], change: Change) -> Node:
    open_ones = []
    for operand in map(change, operands):
        if (value := constant_value(operand)) is None:
            open_ones.append(operand)
        elif word == "not" or bool(value) == (word == "or"):
            return constant(int(not value if word == "not" else bool(value)))
    return Logic(word, tuple(open_ones)) if open_ones else constant(int(word == "and"))


def _operation(name: Any, operands: tuple[Node, ...]) -> Node:
    if name == "times":
        return algebra.multiply(*operands)
    if name in ("max", "min", "abs"):
        return algebra.applied(name, operands)
    return algebra.divide(operands[0], operands[1], name)


def _of_pool(node: OfPool) -> Node:
    """Work out a function of a pool that is all rolled."""
    hand: list[Any] = []
    for _, part in algebra.as_sum(node.pool).terms:
        if not isinstance(part, Several) or part.modifiers:
            return node
        hand += map(literal_value, part.members)
    known = None not in hand and measure_of(node)
    return constant(known.of_hand(hand)) if known else node
