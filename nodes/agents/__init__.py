"""Planners and their followers: plain algorithms, with no sockets and no clock."""

from geofriends.msgs.agent import Failure, Insight, Marker, PartnerRequest, Route
from geofriends.nodes.agents.follower import Follower
from geofriends.nodes.agents.planner import Planner, Problem

__all__ = ["Failure", "Follower", "Insight", "Marker", "PartnerRequest", "Planner", "Problem", "Route"]
