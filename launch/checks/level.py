"""Finds the diamonds of a level that cannot be caught, or that racer does not catch."""

from msgspec import Struct

from geofriends.launch.checks.attempts import Attempt, attempt
from geofriends.msgs.game import Level
from geofriends.sim.levels.burial import burial

RUNS = 3  # so that one unlucky run accuses no diamond


class Fault(Struct):
    """`diamond` counts from 1, in the order of the file."""

    diamond: int
    x: float
    y: float
    fault: str
    detail: str = ""

    def __str__(self) -> str:
        detail = f": {self.detail}" if self.detail else ""
        return f"diamond {self.diamond} at ({self.x:g}, {self.y:g}) is {self.fault}{detail}"


def faults_of(world: str, level: Level) -> list[Fault]:
    """With none, racer has caught every diamond in one run. `world` is the level's file."""
    burials = {index: burial(level, diamond) for index, diamond in enumerate(level.diamonds)}
    faults = [Fault(index + 1, *level.diamonds[index], how) for index, how in burials.items() if how]
    wanted = {index for index, how in burials.items() if not how}
    attempts = []
    for seed in range(RUNS):
        attempts.append(attempt(world, level, wanted, seed))
        if not attempts[-1].missed:
            return faults
    missed, detail = verdict(attempts)
    faults += [Fault(index + 1, *level.diamonds[index], "out of racer's reach", detail) for index in missed]
    return sorted(faults, key=lambda fault: fault.diamond)


def verdict(attempts: list[Attempt]) -> tuple[frozenset[int], str]:
    """The diamonds to name after runs that all failed, and why."""
    best = min(attempts, key=lambda each: len(each.missed))
    if never := best.missed.intersection(*(each.missed for each in attempts)):
        return never, f"racer missed it in all {len(attempts)} runs (in the best, {best.ending})"
    return best.missed, f"racer caught it, but in none of {len(attempts)} runs with all the others"
