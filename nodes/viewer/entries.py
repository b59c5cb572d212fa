"""What the page is sent: JSON arrays of entries, each of which is `[kind, agent, value]`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from geofriends.msgs.game import ROLES, characters_of
from geofriends.msgs.path import LETTERS
from geofriends.sim import rules
from geofriends.sim.render.picture import COLORS


class Entry(NamedTuple):
    """A fact about an episode. It holds from `frame` until the next of its kind and agent."""

    kind: str
    agent: str
    frame: int
    value: Any  # which has the frame too

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.agent

    def encoded(self) -> bytes:
        try:
            return encode(self.kind, self.value, self.agent)
        except TypeError:  # a follower's detail may have keys that JSON cannot
            value = msgspec.structs.replace(self.value, detail={"detail": repr(self.value.detail)})
            return encode(self.kind, value, self.agent)


def fact(kind: str, agent: str, frame: int, /, **fields: object) -> Entry:
    return Entry(kind, agent, frame, fields | {"frame": frame})


def encode(kind: str, value: object, agent: str = "") -> bytes:
    return msgspec.json.encode([kind, agent, value])


def as_array(entries: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(entries) + b"]"


def setup_entry(**source: object) -> bytes:
    """The first entry that a tab gets: what the page must know to draw as the game does."""
    setup = {
        "colors": COLORS,
        "letters": LETTERS,
        "roles": {role: characters_of(role) for role in ROLES},
        "arena": {"width": rules.ARENA_WIDTH, "height": rules.ARENA_HEIGHT, "border": rules.LEFT},
        "diamond": {"side": rules.DIAMOND_SIDE, "angle": rules.DIAMOND_ANGLE},
        "frames_per_second": rules.FRAMES_PER_SECOND,
    }
    return encode("Setup", setup | source)
