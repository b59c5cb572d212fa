"""A planner of your own: it visits the nearest diamond first, and ignores every obstacle.

gf launch circle --planner examples/nearest.py:Nearest --world examples/flat.xml
"""

from typing import Annotated

from msgspec import Meta

from geofriends.msgs.path import Path, PathPoint
from geofriends.nodes.agents import Failure, Marker, Planner, Problem


class Nearest(Planner):
    """Goes under each diamond in turn, and reaches up for it."""

    reach: Annotated[float, Meta(gt=0, description="How far above itself it looks, in pixels")] = 300.0

    def plan(self, problem: Problem) -> Path | Failure:
        x, y = problem.body.x, problem.body.y
        left = {i: at for i, at in problem.diamonds.items() if -50 < y - at[1] < self.reach}
        if not left:
            return Failure("out_of_reach", "no diamond is on this floor")

        points = []
        while left:
            nearest = min(left, key=lambda i: abs(left[i][0] - x))
            x = left.pop(nearest)[0]
            points.append(PathPoint(x, y, "diamond_above", catches=(nearest,)))
        labels = [str(n + 1) for n in range(len(points))]
        problem.markers.append(Marker("stops", "dots", [(p.x, p.y) for p in points], size=8, labels=labels))
        return Path(points)
