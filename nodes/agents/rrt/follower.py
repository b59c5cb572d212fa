"""The paper's real-time routine: correct the velocity, and make each point's special move."""

from collections import deque

from geofriends.msgs.agent import Insight, Marker
from geofriends.msgs.game import Character, Level, Move, State
from geofriends.msgs.path import Path, PathPoint
from geofriends.nodes.agents.body.disc import Disc
from geofriends.nodes.agents.body.geometry import sign
from geofriends.nodes.agents.body.upright import UprightBox
from geofriends.nodes.agents.follower import Follower

from .circle_skills import CircleSkills
from .pid import Gains, Pid
from .points import THRESHOLDS
from .rectangle_skills import RectangleSkills
from .skills import Miss, Routine, Skills, Stuck, Target

_SKILLS: dict[Character, type[Skills]] = {"circle": CircleSkills, "rectangle": RectangleSkills}
_JUMPS = ("jump", "double_jump")
_LONGEST_POINT = 2000  # frames
_WALKING = 60.0  # px/s over an edge, if the plan gives no velocity
_EARLIEST_JUMP = 150.0  # px before its point, if it is only aimed at the next one
_UNDERFOOT = 30.0  # px to the side of a point within which a ledge counts as its ground


class PathFollower(Follower[Path, Gains]):
    name = "pid"
    route_type = Path
    parameter_type = Gains
    start_tolerance = 60.0

    def __init__(self, route: Path, level: Level, character: Character, parameters: Gains) -> None:
        super().__init__(route, level, character, parameters)
        for number, point in enumerate(route.points, 1):
            if point.type not in _SKILLS[character].point_types:
                raise ValueError(f"point {number} has the type {point.type}, which the {character} cannot do")
            if any(i >= len(level.diamonds) for i in point.passes + point.catches):
                raise ValueError(f"point {number} names a diamond that the level does not have")
        self._pid = Pid()
        self._skills: Skills | None = None
        self._index = 0
        self._required = 0.0
        self._move: Move = "none"
        self._late: deque[Move] = deque(["none"] * level.action_delay)  # chosen, but yet to act

    def step(self, state: State) -> Move:
        skills = self._skills
        if skills is None:
            skills = self._skills = self._skills_for(state)
            self._routine = self._follow(skills)
            skills.frame = state.frame - 1
        frames = state.frame - skills.frame
        if frames == 0:
            return self._move
        skills.frame, skills.caught, frames = state.frame, state.caught, max(1, frames)
        self._late.append(self._move)
        acted, skills.late = self._late.popleft(), tuple(self._late)
        skills.sense(state, acted, frames)

        command = next(self._routine)
        if isinstance(command, str):
            self._move = command
        else:
            self._required = command
            push = self._pid.push(command - skills.velocity, self.parameters, frames)
            self._move = skills.override() or skills.pushes[push]
        return self._move

    def insight(self) -> Insight:
        pid, skills, points = self._pid, self._skills, self.route.points
        if skills is None:
            return Insight()
        point = points[self._index]
        signals = {"required_velocity": self._required, "velocity": skills.velocity, "error": pid.error}
        signals |= {"p": pid.p, "i": pid.i, "d": pid.d, "duty": pid.duty}
        where = {"type": point.type, "x": point.x, "y": point.y, "size": point.size}
        markers = [Marker("landing", "dots", [skills.landing], "#f76707", 8)] if skills.landing else []
        return Insight(signals, {"index": self._index, "points": len(points), "point": where}, markers)

    def _skills_for(self, state: State) -> Skills:
        obstacles = self.level.obstacles_for(self.character)
        if self.character == "rectangle":
            return RectangleSkills(UprightBox(obstacles, self.level.diamonds), self.notes)
        assert state.circle
        return CircleSkills(Disc(obstacles, self.level.diamonds, state.circle.radius), self.notes)

    def _follow(self, skills: Skills) -> Routine:
        try:
            for index, point in enumerate(self.route.points):
                self._index = index
                yield from self._reach(point, skills)
            reason = "the path has ended"
        except Miss as miss:
            reason = f"point {self._index + 1}: {miss}"
            self.note(reason)
            if isinstance(miss, Stuck):
                yield from skills.wriggle()
        self.ask_for_plan(reason)
        while True:
            yield 0.0

    def _reach(self, point: PathPoint, skills: Skills) -> Routine:
        self._pid.reset()
        skills.made_headway()
        skills.landing, deadline = None, skills.frame + _LONGEST_POINT
        for command in skills.perform(self._target(point, skills)):
            yield command
            if skills.frame > deadline:
                raise Stuck("took too long")
        if not skills.has(point.passes + point.catches):
            raise Miss("missed a diamond")

    def _target(self, point: PathPoint, skills: Skills) -> Target:
        """Fills in what the point leaves out, as the paper does for its type."""
        following = self.route.points[self._index + 1 : self._index + 2]
        then = (following[0].x, following[0].y) if following else None
        velocity, is_jump = point.velocity, point.type in _JUMPS
        if velocity is None:
            speeds = dict.fromkeys((*_JUMPS, "morph"), skills.motion.top_speed) | {"fall": _WALKING}
            way = sign(then[0] - point.x) if then and is_jump else sign(point.x - skills.x)
            velocity = way * speeds.get(point.type, 0.0)
        ledge = skills.terrain.ledge_under(point.x, point.y, _UNDERFOOT if point.type == "fall" else 2.0)
        landing = point.landing or (then if is_jump or point.type in ("fall", "gap") else None)
        aimless = is_jump and point.landing is None and self.character == "circle"
        threshold = point.threshold or (_EARLIEST_JUMP if aimless else THRESHOLDS[point.type])
        return Target(point, ledge.y if ledge else point.y, velocity, threshold, landing, then and then[0])
