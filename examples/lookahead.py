"""A planner with a forward model: it searches for the next diamond by trying moves in copies of the game.

gf launch circle --planner examples/lookahead.py:Lookahead
"""

import heapq
import math
from typing import Annotated

from msgspec import Meta

from geofriends.msgs.game import MOVES, Move, State
from geofriends.nodes.agents import Failure, Follower, Planner, Problem, Route

HOLD = 20  # frames for which each move is held


class Script(Route, tag="script"):
    moves: list[Move]  # one for each frame


class Playback(Follower):
    route_type = Script
    played = 0

    def step(self, state: State) -> Move:
        self.played += 1
        if self.played >= len(self.route.moves):
            self.ask_for_plan("the script has ended")
        return self.route.moves[self.played - 1] if self.played <= len(self.route.moves) else "none"


class Lookahead(Planner):
    """Searches from the game that is nearest a diamond, and skips places that it has been."""

    follower = Playback
    iterations: Annotated[int, Meta(ge=1, description="The games that it may search from")] = 1500

    def plan(self, problem: Problem) -> Script | Failure:
        who, seen = problem.character, set()
        frontier = [(0.0, [], problem.game())]
        for _ in range(self.iterations):
            if not frontier:
                break
            _, moves, parent = heapq.heappop(frontier)
            for move in MOVES[who]:
                game = parent.copy()
                for frame in range(1, HOLD + 1):
                    state = game.step(**{who: move})
                    if state.caught != problem.state.caught:
                        return Script(moves + [move] * frame)
                body = state.body(who)
                place = body.x // 30, body.y // 20, body.vx // 40, body.vy // 100
                if place not in seen:
                    seen.add(place)
                    distance = min(math.dist((body.x, body.y), at) for at in problem.diamonds.values())
                    heapq.heappush(frontier, (distance + len(moves), moves + [move] * HOLD, game))
        return Failure("no_route", "no moves that were tried catch a diamond")
