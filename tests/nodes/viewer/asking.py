"""A partner that stands still and makes a request. Its plan waits until the file `gate` is gone."""

import pathlib
import time

from geofriends.nodes.agents import Follower, Insight, PartnerRequest, Planner, Route


class Stay(Route, tag="stay"):
    pass


class Asker(Follower):
    route_type = Stay

    def step(self, state):
        if pathlib.Path("trap").exists():
            raise RuntimeError("caught in the trap")
        return "none"

    def insight(self):
        return Insight(request=PartnerRequest("Lie <b>flat</b> here", (700.0, 760.0)))


class Secretive(Planner):
    follower = Asker

    def plan(self, problem):
        while pathlib.Path("gate").exists():
            time.sleep(0.02)
        return Stay()
