"""All that the simulator node asks of a game."""

from typing import Protocol

from geofriends.msgs.game import Level, State


class Backend(Protocol):
    """One level being played, a frame at a time."""

    @property
    def level(self) -> Level: ...

    @property
    def state(self) -> State: ...

    def step(self, circle: str, rectangle: str) -> State: ...

    def expect(self, circle: str, rectangle: str) -> None:
        """Promises the next step's moves, so that a slow game can work on them while the agents think."""

    def close(self) -> None: ...
