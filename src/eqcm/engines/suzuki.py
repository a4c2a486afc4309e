"""Suzuki's fractal: five symmetric steps of order 2, with these shares of the time, make one of order 4."""

_OUTER = 1 / (4 - 4 ** (1 / 3))
STAGES = (_OUTER, _OUTER, 1 - 4 * _OUTER, _OUTER, _OUTER)
