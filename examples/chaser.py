"""A node of your own, which drives the circle: gf launch examples/chaser.toml"""

from msgspec import Struct

from geofriends.launch.own_node import OwnNode, spin
from geofriends.msgs.game import Action, Level, State


class Settings(Struct):
    gain: float = 0.5  # the velocity to aim for, for each pixel of distance


class Chaser(OwnNode):
    name, parameter_type = "/chaser", Settings

    def setup(self):
        self.diamonds, self.target = (), None
        self.actions = self.create_publisher(Action, "/circle/action")
        self.create_subscription(Level, "/level", self.on_level)
        self.create_subscription(State, "/state", self.on_state)
        self.create_service("target", lambda: self.target)

    def on_level(self, level):
        self.diamonds = level.diamonds

    def on_state(self, state):
        if not state.over:
            x, y = self.target = self.diamonds[state.caught.index(False)]
            gap, circle = x - state.circle.x, state.circle
            roll = "roll_right" if self.settings.gain * gap > circle.vx else "roll_left"
            move = "jump" if abs(gap) < 30 and y < circle.y - 60 else roll
            self.actions.publish(Action(episode=state.episode, frame=state.frame, move=move))


if __name__ == "__main__":
    spin(Chaser)
