"""Rules: names, conditions, functions of a pool, and chains.

Two ideas serve them all. A ``Spread`` is a finite distribution over any values, and a ``PoolRule``
reads a pool one face at a time. A rule is taken apart into a spread of plain rolls, which keep
their own fast methods.
"""
