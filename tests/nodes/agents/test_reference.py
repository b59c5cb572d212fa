"""The manual's reference names every public member of the plug-in types."""

import re

import pytest
from msgspec import Struct

from geofriends.msgs.game import Level, State
from geofriends.msgs.message import Message
from geofriends.nodes import agents

from support import ROOT

LEVEL = Level(starts={}, diamonds=(), time_limit=1)


@pytest.mark.parametrize(
    "sample",
    [
        agents.Planner(),
        agents.Problem(LEVEL, State(), "circle"),
        agents.Follower(None, LEVEL, "circle", None),
        agents.Failure(""),
        agents.Insight(),
        agents.Marker("", "dots", []),
        LEVEL,
        State(),
    ],
    ids=lambda sample: type(sample).__name__,
)
def test_each_member_is_in_its_types_section(sample):
    page = (ROOT / "docs" / "planners.md").read_text("utf-8").split("\n## Reference\n")[1]
    (section,) = (each for each in page.split("\n##") if type(sample).__name__ in each.split("\n")[0].split())
    members = {name for name in dir(sample) if not name.startswith("_")} - {*dir(Message), *dir(Struct)}
    if isinstance(sample, Message):  # `gf interface show` lists its fields
        members -= set(sample.__struct_fields__)
    assert members - set(re.findall(r"`(\w+)[`(]", section)) == set()
