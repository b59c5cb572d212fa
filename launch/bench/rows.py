"""The row that each run of a benchmark leaves."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from geofriends.launch.graph.summary import Summary

K = TypeVar("K")
V = TypeVar("V")


class Row(Summary, omit_defaults=True):
    error: str = ""  # why the run was lost to a crash or a hang
    from_format: int = 0  # 1 if it was written in format 1, which had no variants and no teams
    follower: str = ""  # the one of --follower that played
    variant: str = ""  # the follower and the swept values, as a label
    parameters: dict[str, Any] = {}  # all that were set or swept, as in circle/controller.pid.kp
    build: str = ""  # what played it; the rows of two builds are never pooled
    participant: str = ""  # who played by keyboard, in `gf play`

    @property
    def player(self) -> str:
        return f"{self.planner} {self.variant}".rstrip()

    @property
    def charged_seconds(self) -> float:
        return self.seconds if self.completed else self.time_limit

    @property
    def title(self) -> str:
        return f"{self.world}, level {self.level}, {self.player}, seed {self.seed}"

    def as_result(self, varied: bool, build: str = "") -> dict[str, Any]:
        """As `gf launch` prints it, unless there are variants, or other builds than this, to tell apart."""
        own = msgspec.structs.replace(self, parameters={}, build="" if self.build == build else self.build)
        fields: dict[str, Any] = msgspec.to_builtins(own)
        return fields | ({"variant": self.variant, "parameters": self.parameters} if varied else {})


class Scoring(Struct, frozen=True):
    bonus: float
    diamond_value: float

    def best(self, row: Row) -> float:
        return self.bonus + self.diamond_value * row.total_diamonds


def build_of(code: str, versions: dict[str, str]) -> str:
    """Names geofriends' code with all that it runs on. The letter keeps it text in a spreadsheet."""
    return "g" + hashlib.sha256(msgspec.json.encode([code, versions], order="sorted")).hexdigest()[:8]


Key = tuple[str | int, ...]


def key_of(row: Row) -> Key:
    """Logs are named by its hash, so a benchmark's has no place for a participant."""
    return row.world, row.level, row.planner, row.variant, row.seed, *filter(None, [row.participant])


def person_of(participant: str) -> str:
    """The same for P01, p1 and P-01, and for 007 and the 7 that a spreadsheet makes of it."""
    folded = unicodedata.normalize("NFKC", participant).casefold()
    return " ".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\d\s_.'-]+", folded))


def grouped(items: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
