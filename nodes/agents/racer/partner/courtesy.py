"""The rectangle does not shove a circle that is in its way. It lies down where that can get over it."""

import math

from geofriends.nodes.agents.racer.partner.watch import Watch
from geofriends.nodes.agents.racer.team.pair import FLAT, TALL, Stage
from geofriends.nodes.agents.racer.team.phase import Now, is_on_track
from geofriends.nodes.agents.racer.team.pilots import coasting
from geofriends.nodes.agents.racer.team.reflexes import receive
from geofriends.nodes.agents.racer.team.tracks import FLAT_REACH, stretches
from geofriends.sim.rules import CIRCLE_RADIUS

_CLOSE, _CLEAR = 300.0, 450.0  # px between their middles at which it stops, and at which it goes on
_RUN_UP = 230.0  # px of open sky that the circle needs, up to the rectangle's middle
_IGNORED, _FIRMNESS = 250, 500  # frames for which the circle stands there, and for which it is then pushed


class Courtesy:
    def __init__(self, stage: Stage) -> None:
        tracks = stretches(stage.rectangle, FLAT_REACH, FLAT)
        self._stages = [Stage.on(stage.circle, stage.rectangle, track) for track in tracks]
        self._open = stretches(stage.circle, CIRCLE_RADIUS, TALL)
        self._wait: tuple[Stage, float, float] | None = None  # its track, its place, and the circle's side
        self._frames = _FIRMNESS  # since it began or ceased to wait

    def move(self, now: Now, watch: Watch, heading_for: float, chase: float) -> int | None:
        """None if it may go on. It gets under a circle that comes down within `chase` px."""
        disc, box = now.disc, now.box
        side, self._frames = math.copysign(1.0, disc.x - box.x), self._frames + now.frames
        if not self._wait and self._frames > _FIRMNESS and (wait := self._place(now, heading_for, side)):
            self._wait, self._frames = wait, 0
        if not self._wait:
            return None
        stage, x, first_side = self._wait
        is_gone = watch.is_riding or (disc.aloft == 0 and (side != first_side or abs(disc.x - x) > _CLEAR))
        if is_gone or min(watch.still_frames, self._frames) > _IGNORED or self._frames > 2 * now.patience:
            self._wait, self._frames = None, _FIRMNESS * is_gone
        return receive(stage, disc, box, x, (box.x - chase, box.x + chase))

    def _place(self, now: Now, heading_for: float, side: float) -> tuple[Stage, float, float] | None:
        disc, box = now.disc, now.box
        stage, stop = (
            next((each for each in self._stages if is_on_track(each, box)), None),
            coasting(box)[-1, 0],
        )
        is_in_the_way = (
            disc.x + max(disc.vx * side, 0) * 2 * side - heading_for
        ) * side < FLAT_REACH + disc.size
        if (
            not stage
            or not is_in_the_way
            or (disc.x - stop) * side > _CLOSE
            or (heading_for - box.x) * side < FLAT
        ):
            return None
        if abs(disc.y + disc.size - stage.floor) > disc.size:
            return None
        places = []
        for room in (each for each in self._open if each.floor == stage.floor):
            near, far = (room.right, room.left) if side > 0 else (room.left, room.right)
            x = side * max(min(side * stop, side * near - _RUN_UP), side * far + FLAT)
            if stage.left <= x <= stage.right and FLAT_REACH < (disc.x - x) * side < _CLEAR:
                places.append(float(x))
        return (stage, min(places, key=lambda x: abs(x - stop)), side) if places else None
