"""Picks the generated levels that racer solves."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from geofriends.launch.checks.attempts import attempt
from geofriends.msgs.errors import FatalError
from geofriends.msgs.game import Level, Role
from geofriends.sim.generator import generate
from geofriends.sim.levels.reading import load_world
from geofriends.sim.levels.writing import world_xml

# Each world's seed has this many of the generator's to itself. The first lot is the robustness benchmark's.
_CANDIDATES = 2**32
_MOST_REJECTIONS = 50  # in a row


def solved_levels(role: Role, seed: int) -> Iterator[Level]:
    """An endless sequence, which depends only on the role and the seed."""
    candidates = (generate(role, each) for each in itertools.count((seed + 1) * _CANDIDATES))
    while level := next(filter(is_fit, itertools.islice(candidates, _MOST_REJECTIONS)), None):
        yield level
    raise FatalError(f"racer solved none of {_MOST_REJECTIONS} levels in a row; has its code been changed?")


def is_fit(level: Level) -> bool:
    """Whether racer solves it, and needs each of its characters for that."""
    alone = [replace(level, starts={who: start}) for who, start in level.starts.items()]
    return _is_solved(level) and (len(alone) == 1 or not any(map(_is_solved, alone)))


def _is_solved(level: Level) -> bool:
    """It is played from a file, which orders the obstacles as the finished world will."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "candidate.xml")).write_bytes(world_xml([level]))
        return not attempt(str(file), load_world(file).level(1), set(range(len(level.diamonds)))).missed
