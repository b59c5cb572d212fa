"""Which diamonds can still be collected from each place, given that many steps cannot be undone."""

from collections.abc import Iterator

from geofriends.nodes.agents.rrt.domain import Domain, Place, Step

_KEPT = 16  # alternative sets of diamonds for each place


class Outlook:
    def __init__(self, domain: Domain, wanted: int) -> None:
        """`wanted` are the diamonds that the level still has."""
        self._domain, self.wanted = domain, wanted
        self._sets: dict[Place, list[int]] = {}

    def most(self, place: Place, caught: int) -> int:
        """How many diamonds a path can end with, if it has `caught` at `place`."""
        if place not in self._sets:
            self._explore(place)
        return max((caught | later).bit_count() for later in self._sets[place])

    def _explore(self, start: Place) -> None:
        for region in self._regions(start):
            inside, beyond = 0, {0}
            for step in (step for place in region for step in self._steps(place)):
                if step.to in self._sets:
                    beyond.update(step.diamonds | later for later in self._sets[step.to])
                else:
                    inside |= step.diamonds
            sets = sorted({(inside | more) & self.wanted for more in beyond}, key=int.bit_count, reverse=True)
            self._sets |= dict.fromkeys(region, sets[:_KEPT])

    def _steps(self, place: Place) -> Iterator[Step]:
        return (step for step in self._domain.steps(place) if self._domain.fits(step.to))

    def _regions(self, start: Place) -> Iterator[list[Place]]:
        """Groups of places that all reach each other, dead ends first (Tarjan's algorithm)."""
        order, lowest, pending = {start: 0}, {start: 0}, [start]
        stack = [(start, self._steps(start), 0)]
        while stack:
            place, steps, position = stack[-1]
            for step in steps:
                if step.to in self._sets:
                    continue
                if step.to not in order:
                    order[step.to] = lowest[step.to] = len(order)
                    stack.append((step.to, self._steps(step.to), len(pending)))
                    pending.append(step.to)
                    break
                lowest[place] = min(lowest[place], order[step.to])
            else:
                stack.pop()
                if lowest[place] == order[place]:
                    yield pending[position:]
                    del pending[position:]
                else:
                    parent = stack[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[place])
