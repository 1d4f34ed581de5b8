"""Rules over pools, and chains, beside icepool."""

from tests.benchmarks.harness import race
from tests.benchmarks.mechanics import LOADED

_OURS = f"{LOADED}\nimport flint\nfrom exactdice import chain, fold, joint, pool\n"
_THEIRS = "import icepool\nfrom icepool import d\n"

_OUR_TABLE = "answer = [row.probability for row in {}.table()]"
_THEIR_TABLE = "answer = list({}.probabilities())"

_MATCHED = "def matched(total, face, count): return total + face * count * (count > 1)\n"
_EVALUATOR = """
class Matched(icepool.MultisetEvaluator):
    def initial_state(self, *_): return 0
    def next_state(self, total, order, face, count): return matched(total, face, count)
"""

_RISK = """
from functools import cache

def won(attack, defence):
    return sum(a > b for a, b in zip(sorted(attack, reverse=True), sorted(defence, reverse=True)))

def battle(armies):
    a, b = armies
    if not (a and b):
        return over(armies)
    return losses(min(a, 3), min(b, 2)).map(lambda won: (a - min(a, b, 2) + won, b - won))
"""
_OUR_RISK = f"""{_RISK}
over = lambda armies: None
hand = lambda dice: pool(dice, "d6").sorted()
losses = cache(lambda a, b: joint(hand(a), hand(b)).map(lambda both: won(*both)))
"""
_THEIR_RISK = f"""{_RISK}
over = lambda armies: armies
hand = lambda dice: d(6).pool(dice).expand()
losses = cache(lambda a, b: icepool.map(won, hand(a), hand(b)))
"""

# Every seventeenth square sends you back fifteen.
_BOARD = "def land(square): return square - 15 if square % 17 == 0 else min(square, 150)\n"


def run():
    for title, ours, theirs, floor in [
        (
            "largest_set(100d10)",
            "dice('largest_set(100d10)')",
            "d(10).pool(100).largest_count()",
            20,
        ),
        (
            "longest_run(50d20)",
            "dice('longest_run(50d20)')",
            "d(20).pool(50).largest_straight()",
            8,
        ),
        (
            "The matched dice of 30d10",
            "fold(matched, 0, pool(30, 'd10'))",
            "Matched()(d(10).pool(30))",
            5,
        ),
    ]:
        our_job = _OURS + _MATCHED, _OUR_TABLE.format(ours)
        their_job = _THEIRS + _MATCHED + _EVALUATOR, _THEIR_TABLE.format(theirs)
        race(title, our_job, their_job, "icepool", floor, repeats=3)
    race(
        "Risk, 40 against 40",
        (_OURS + _OUR_RISK, "answer = chain((40, 40), battle).end().chance(lambda s: s[0])"),
        (
            _THEIRS + _THEIR_RISK,
            "end = icepool.Die([(40, 40)]).map(battle, star=False, repeat='inf')\n"
            "answer = end.map(lambda a, b: a > 0, star=True).probability(True)",
        ),
        "icepool",
        500,
        repeats=3,
    )
    race(
        "The mean length of a board of 150 squares",
        (
            _OURS + _BOARD + "die = dice('d6').outcomes()",
            "move = lambda at: die.map(lambda roll: land(at + roll)) if at < 150 else None\n"
            "answer = chain(0, move).steps().mean()",
        ),
        (
            _THEIRS + _BOARD,
            "move = lambda at: d(6).map(lambda roll: land(at + roll)) if at < 150 else at\n"
            "answer = icepool.mean_time_to_absorb(move, 0)",
        ),
        "icepool",
        30,
        repeats=3,
    )
