"""What both layers assume of the rectangle's body, beyond the toolkit."""

from geofriends.msgs.game import Level
from geofriends.nodes.agents.body.motion import Motion
from geofriends.nodes.agents.body.rectangle import width_at
from geofriends.nodes.agents.body.upright import TALL, UprightBox, upright_in

FLATTEST, TALLEST = 50.0, 198.0  # reached by morphing back a step at the end
UTMOST = 200.0  # reached to within `FINE`, by morphing to and fro
HEIGHTS = (FLATTEST, 60.0, 80.0, 100.0, 120.0, 140.0, 165.0, TALL, TALLEST, UTMOST)  # those that plans use
# A morph moves in steps, so it ends this far under or over the height that it was asked for.
UNDERSHOOT, OVERSHOOT, FINE = 2.5, 1.0, 1.1

# In px/s², a little under what the game gives, so that feedback has something to spare.
SLIDING = Motion(acceleration=140.0, braking=235.0, reserve=1.0)
PACE = 200.0  # px of fitness for a second

LANDING_TOLERANCE = 40.0  # px from its plan at which a fall or a morph may leave it
_SQUEEZE = 10.0  # px narrower than a hole
_BRIDGE = 102.0  # px of gap that it crosses at any speed; a wider one takes a leap


def upright_for(level: Level) -> UprightBox:
    return upright_in(tuple(level.obstacles_for("rectangle")), level.diamonds, _BRIDGE)


def squeezed_height(hole: float) -> float:
    return min(width_at(hole - _SQUEEZE), TALLEST)
