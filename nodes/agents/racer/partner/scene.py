"""Notices when things are no longer as they were when a share was planned."""

import math

from geofriends.nodes.agents.racer.model import UPSIDE_DOWN
from geofriends.nodes.agents.racer.partner import remarks
from geofriends.nodes.agents.racer.partner.jobs import Job
from geofriends.nodes.agents.racer.partner.watch import Watch, is_down
from geofriends.nodes.agents.racer.team.follower import FLIPPED
from geofriends.nodes.agents.racer.team.phase import Now

_RESTED = {"circle": 100, "rectangle": 15}  # frames after which a partner has chosen its place
_MOVED = {"circle": 100.0, "rectangle": 20.0}  # px
_BESIDE = 300.0  # px within which a circle has come for the rectangle
_OTHER_LEDGE = 12.0  # px


class Scene:
    def __init__(self, now: Now, watch: Watch, is_stale: bool) -> None:
        self._then, self._was_riding, self._is_stale = now, watch.is_riding, is_stale

    def reason_to_plan(self, now: Now, watch: Watch, job: Job) -> str | None:
        """None while its own character is in the air, or its job is busy."""
        box = now.box
        stands = is_down(now.disc) if job.me == "circle" else box.aloft == 0
        change = stands and not job.is_busy and (job.failure or self._change(now, watch, job))
        if not change:
            return None
        is_flipped = job.me == "rectangle" and box.turns == UPSIDE_DOWN
        notes = {remarks.LET_DOWN: watch.is_let_down, FLIPPED: is_flipped}
        return "; ".join([change, *(note for note, holds in notes.items() if holds)])

    def _change(self, now: Now, watch: Watch, job: Job) -> str | None:
        then, disc, box = self._then, now.disc, now.box
        if self._is_stale:
            return "the partner has a plan of its own"
        if now.left != then.left:
            return "a diamond is caught"
        if watch.is_riding != self._was_riding and (disc.aloft < 3 or watch.is_riding):
            return "the circle has got on" if watch.is_riding else "the circle has got off"
        if watch.still_frames < _RESTED[watch.partner]:
            return None
        if watch.partner == "rectangle":
            moved = math.hypot(box.x - then.box.x, box.y - then.box.y, box.size - then.box.size)
        else:
            is_beside = abs(disc.x - box.x) < _BESIDE and abs(disc.y - then.disc.y) < _OTHER_LEDGE
            is_for_me = watch.is_riding or (is_beside and job.name == "lift")
            moved = 0.0 if is_for_me else math.hypot(disc.x - then.disc.x, disc.y - then.disc.y)
        return "the partner has stopped somewhere new" if moved > _MOVED[watch.partner] else None
