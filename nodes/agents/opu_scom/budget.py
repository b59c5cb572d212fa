"""A limit on a search's effort. It counts work and not time, so that every machine makes the same plan."""

import math


class Spent(Exception):
    """The search has done all the work that it may."""


class Budget:
    """A unit is about a microsecond's work."""

    def __init__(self, units: float = math.inf) -> None:
        self.left = units

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise Spent
