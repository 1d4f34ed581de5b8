"""Check another implementation, a published table or a roller, and say why it is wrong.

>>> report = formula("binomial(m - 1, n - 1)")
>>> report.verdict, report.diagnosis, report.smallest.target
('fail', 'missing-correction', 6)

Hypothesis strategies are in ``exactdice.verify.strategies``.
"""

from exactdice.verify._formulas import formula
from exactdice.verify._implementations import assert_correct, function, program
from exactdice.verify._report import Failure, Report
from exactdice.verify._rolls import rolls
from exactdice.verify._tables import table
from exactdice.verify._vectors import Vector, vectors

__all__ = [
    "Failure",
    "Report",
    "Vector",
    "assert_correct",
    "formula",
    "function",
    "program",
    "rolls",
    "table",
    "vectors",
]
