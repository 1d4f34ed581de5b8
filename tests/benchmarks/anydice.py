"""AnyDice programs, beside dyceum: ``python -m tests.benchmarks.anydice FILE [PYTHON]``.

FILE is a JSON list of ``{program, outputs}``, where each output has a ``label`` and the ``percent``
of each value, or of ``{program, error}``. PYTHON is an interpreter that has dyceum.
"""

import json
import subprocess
import sys

from tests.benchmarks import harness

_CAP = 2.0  # seconds for each program

# Prints, for each program, its time and its outputs; null for a fault, and false for no answer.
_WORKER = f"""
import json, signal, sys, time, warnings
warnings.simplefilter("ignore")
exec(sys.argv[2])

class Late(BaseException): pass
def late(*_): raise Late
signal.signal(signal.SIGALRM, late)

for case in json.load(open(sys.argv[1])):
    start = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, {_CAP})
        try:
            found = outputs(case["program"])
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except Late:
        found = False
    except Exception as error:
        found = None if isinstance(error, ValueError) else False
    seconds = min({_CAP}, time.perf_counter() - start)
    print(json.dumps([seconds, found and [[label, percent(table)] for label, table in found]]))
"""
_OURS = """
from exactdice.anydice import run
outputs = lambda text: [(output.label, output.rows()) for output in run(text)]
percent = lambda rows: {row.value: 100 * float(row.probability) for row in rows}
"""
_THEIRS = "from dyceum.anydice import run as outputs\npercent = lambda table: None"


def timed(python, file, code):
    lines = subprocess.check_output([python, "-c", _WORKER, file, code], text=True).splitlines()
    return list(map(json.loads, lines))


def is_right(found, case):
    if "outputs" not in case or found is None:
        return (found is None) == ("outputs" not in case) or case.get("error") == "timeout"
    return len(found) == len(case["outputs"]) and all(
        label == recorded["label"]
        and all(abs(ours.get(v, 0) - theirs.get(v, 0)) < 1e-8 for v in ours.keys() | theirs.keys())
        for (label, ours), recorded in zip(found, case["outputs"], strict=True)
        for theirs in [recorded["percent"]]
    )


def main(file, python=sys.executable):
    with open(file) as stream:
        cases = json.load(stream)
    mine = timed(sys.executable, file, _OURS)
    answered = [
        (found, case) for (_, found), case in zip(mine, cases, strict=True) if found is not False
    ]
    harness.report("Answered in time", 100 * len(answered) / len(cases), "%", least=98.5)
    harness.report(
        "Right", 100 * sum(is_right(*each) for each in answered) / len(answered), "%", least=100
    )
    ours, theirs = (
        sum(seconds for seconds, _ in runs) for runs in (mine, timed(python, file, _THEIRS))
    )
    detail = f"{ours:.3g} s against {theirs:.3g} s for dyceum"
    harness.report(f"{len(cases):,} programs", theirs / ours, "x as fast", detail, least=4)
    return bool(harness.missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
