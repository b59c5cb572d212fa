"""A job plays one share, for one character. The plainest is an errand, with which the others begin."""

from geofriends.msgs.agent import PartnerRequest
from geofriends.msgs.game import CHARACTERS, Character, Level
from geofriends.msgs.share import Share
from geofriends.nodes.agents.body.braking import AT_REST
from geofriends.nodes.agents.racer.model import build_world
from geofriends.nodes.agents.racer.partner import remarks
from geofriends.nodes.agents.racer.partner.courtesy import Courtesy
from geofriends.nodes.agents.racer.partner.watch import Watch
from geofriends.nodes.agents.racer.team.apart import Apart
from geofriends.nodes.agents.racer.team.pair import Stage
from geofriends.nodes.agents.racer.team.phase import Now, brake
from geofriends.nodes.agents.racer.team.pilots import with_meeting

HOLD_STILL = PartnerRequest("Hold still")


class Job:
    name = "alone"
    is_busy = False  # with something that a new plan would spoil
    failure: str | None = None

    def __init__(self, share: Share, level: Level, me: Character) -> None:
        self.me, self.level = me, with_meeting(level)
        diamonds = [*share.diamonds, len(level.diamonds)]
        circle, rectangle = (build_world(self.level, who, diamonds) for who in CHARACTERS)
        self.stage = Stage(circle, rectangle, 0.0, 0.0, 0.0)
        self.errand = Apart(share.errands, self.level, self.stage)
        self.courtesy = Courtesy(self.stage)
        self._hint = share.partners_diamond and PartnerRequest("Get that diamond", share.partners_diamond)
        self.request = self._hint

    def step(self, now: Now, watch: Watch) -> int:
        self.request = self._hint
        return self.run_errand(now, watch)

    def run_errand(self, now: Now, watch: Watch) -> int:
        """The circle dodges, as it does in a team, and the rectangle lets it pass."""
        if self.me == "rectangle":
            move = self.courtesy.move(now, watch, self.errand.heading_for, 0.0)
            if move is not None:
                self.request = PartnerRequest("Jump on me, or over me")
                return move
        move = self.errand.step(now)[CHARACTERS.index(self.me)]
        if getattr(self.errand, self.me).trouble(now.patience):
            self.failure = remarks.STUCK
        is_undisturbed = abs(now.box.vx) < AT_REST * 4 and now.disc.aloft == 0 and not watch.is_riding
        if self.me == "circle" and is_undisturbed and self.errand.circle.has_arrived(now.left):
            return brake(now.disc.vx)  # a partner can tell that a circle waits only if it is quite still
        return move
