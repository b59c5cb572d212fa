"""The table of topics."""

import re
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from geofriends.msgs.agent import Markers, Offer, Plan, Replan, Status
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import CHARACTERS, ROLES, Action, Clock, Level, Result, State, Teleop
from geofriends.msgs.graph import Crash, NodeInfo, Reply, Request
from geofriends.msgs.message import Message

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Topic(Generic[M]):
    """A late subscriber to a `latched` topic gets each publisher's last message."""

    name: str
    type: type[M]
    latched: bool = False

    def under(self, namespace: str) -> "Topic[M]":
        """This topic for one agent, character or node."""
        return replace(self, name=f"/{namespace.strip('/')}/{self.name}")


LEVEL = Topic("/level", Level, latched=True)
STATE = Topic("/state", State, latched=True)
CLOCK = Topic("/clock", Clock, latched=True)
RESULT = Topic("/result", Result, latched=True)
NODES = Topic("/nodes", NodeInfo, latched=True)
CRASH = Topic("/crash", Crash)

# Under an agent, as in /circle/plan or /both/plan.
OFFER = Topic("offer", Offer, latched=True)
REPLAN = Topic("replan", Replan)
PLAN = Topic("plan", Plan, latched=True)
MARKERS = Topic("markers", Markers, latched=True)
STATUS = Topic("status", Status)

# Under a character, as in /circle/action.
ACTION = Topic("action", Action)
TELEOP = Topic("teleop", Teleop)

# Under a node, as in /circle/planner/request.
REQUEST = Topic("request", Request)
REPLY = Topic("reply", Reply)

_GLOBAL: list[Topic[Any]] = [LEVEL, STATE, CLOCK, RESULT, NODES, CRASH]
PER_AGENT: list[Topic[Any]] = [OFFER, REPLAN, PLAN, MARKERS, STATUS]
_ALL: list[Topic[Any]] = [
    *_GLOBAL,
    *(topic.under(role) for role in ROLES for topic in PER_AGENT),
    *(topic.under(character) for character in CHARACTERS for topic in (ACTION, TELEOP)),
]

TOPICS = {topic.name: topic for topic in _ALL}
TYPES: dict[str, type[Message]] = {topic.type.__name__: topic.type for topic in (*_ALL, REQUEST, REPLY)}
_LATCHED = {topic.type for topic in TOPICS.values() if topic.latched}


def typed_topic(name: str, kind: type[M]) -> Topic[M]:
    """A topic under any name, as after a remapping. Its type says whether it is latched."""
    return Topic(name, kind, kind in _LATCHED)


def topic_name(name: str) -> str:
    if not re.fullmatch(r"/?\w[\w/-]{0,200}", name, re.ASCII):
        raise UserError(f"{name!r} is no topic's name: use letters, digits, _, - and /")
    return "/" + name.strip("/")
