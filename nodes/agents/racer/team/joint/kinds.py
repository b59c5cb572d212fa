"""The kinds of joint manoeuvre, by the names that plans give them."""

from geofriends.nodes.agents.racer.team.joint.leap import LEAP
from geofriends.nodes.agents.racer.team.joint.throw import THROW

KINDS = {kind.name: kind for kind in (LEAP, THROW)}
