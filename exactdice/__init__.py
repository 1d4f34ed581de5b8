"""Exact dice probabilities for pools of any size.

>>> from exactdice import count, dice, probability
>>> count(dice=3, sides=6, target=10)
27
>>> probability("9d4 > 6d6")
Ratio(48679795, 84934656)
>>> dice("3d6+2").mean()
Ratio(25, 2)
"""

from exactdice._api.bounds import certified_probability
from exactdice._api.dice import Dice, dice
from exactdice._api.functions import count, probability
from exactdice._api.listing import Row
from exactdice._api.solve import Solution, solve
from exactdice._api.table import Table
from exactdice._base import pickled_names as _pickled_names
from exactdice._base.budget import Budget
from exactdice._base.digits import digits
from exactdice._base.errors import (
    CheckFailed,
    DiceError,
    InputError,
    NotationError,
    TooExpensive,
    Unsupported,
)
from exactdice._base.ratio import Ratio
from exactdice._certified import Bounds

__version__ = "0.1.0"

_pickled_names.register()

__all__ = [
    "Bounds",
    "Budget",
    "CheckFailed",
    "Dice",
    "DiceError",
    "InputError",
    "NotationError",
    "Ratio",
    "Row",
    "Solution",
    "Table",
    "TooExpensive",
    "Unsupported",
    "certified_probability",
    "count",
    "dice",
    "digits",
    "probability",
    "solve",
]
