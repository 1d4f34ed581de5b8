"""A small roller that can be given one fault. Run it as: roller.py FAULT EXPRESSION [TIMES]."""

import operator
import random
import re
import sys

FORM = re.compile(
    r"(?P<dice>\d+)d(?P<sides>\d+)(?:r(?P<again>[or])(?:<=)?(?P<low>\d+))?(?P<explodes>!)?"
    r"(?:>=(?P<on>\d+))?(?:(?P<keep>[kd])(?P<end>[hl])(?P<kept>\d+))?"
    r"(?:cs(?P<test>[<>])=(?P<bound>\d+))?"
)


def roller(fault="", seed=0):
    generator = random.Random(seed)

    def face(sides):
        if fault == "loaded" and generator.random() < 0.04:
            return sides
        return generator.randint(1, max(1, sides - (fault == "missing-top-face")))

    def die(form):
        sides, low = int(form["sides"]), int(form["low"] or 0)
        value = face(sides)
        once = (form["again"] == "o" or fault == "reroll-once") and fault != "reroll-repeats"
        while value <= low:
            value = face(sides)
            if once:
                break
        values, depth = [value], int(fault[9:]) if fault.startswith("depth-cut") else 10**9
        while form["explodes"] and values[-1] >= int(form["on"] or sides) and len(values) <= depth:
            values.append(face(sides))
        return values

    def roll(expression):
        if not (form := FORM.fullmatch(expression)) or (form["on"] and not form["explodes"]):
            raise ValueError(f"cannot read {expression}")
        dice = int(form["dice"])
        if fault == "flat-range" and expression == f"{dice}d{form['sides']}":
            return generator.randint(dice, dice * int(form["sides"]))
        if fault == "one-die-multiplied":
            values = die(form) * dice
        else:
            values = [value for _ in range(dice) for value in die(form)]
        if form["keep"]:
            values.sort(reverse=(form["end"] == "h") != (fault == "keeps-wrong-end"))
            kept = int(form["kept"])
            extra = fault == "keep-off-by-one"
            values = values[: kept + extra] if form["keep"] == "k" else values[kept - extra :]
        if form["test"]:
            strict = fault == "bound-off-by-one"
            test = {">": (operator.ge, operator.gt), "<": (operator.le, operator.lt)}[form["test"]]
            return sum(test[strict](value, int(form["bound"])) for value in values)
        return sum(values)

    return roll


if __name__ == "__main__":
    fault, expression, *times = sys.argv[1:]
    roll = roller(fault, seed=0 if times else None)
    print(*(roll(expression) for _ in range(int(*times or "1"))), sep="\n")
