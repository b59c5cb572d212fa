"""The PID velocity loop. Errors are in px/s and the unit of time is one frame."""

from typing import Annotated

from msgspec import Meta, Struct


class Gains(Struct):
    kp: Annotated[float, Meta(ge=0, le=1000, description="Proportional gain")] = 5.0
    ki: Annotated[float, Meta(ge=0, le=1000, description="Integral gain")] = 3.0
    kd: Annotated[float, Meta(ge=0, le=1000, description="Derivative gain")] = 3.0
    dead_band: Annotated[float, Meta(ge=0, description="An output below this makes no move")] = 6.0
    windup: Annotated[float, Meta(ge=0, description="Limit of the summed error, in px/s × frames")] = 3.0


class Pid:
    def __init__(self) -> None:
        self.error = self.p = self.i = self.d = 0.0
        self.reset()

    def reset(self) -> None:
        self._sum = 0.0
        self._fresh = True

    def push(self, error: float, gains: Gains, frames: int = 1) -> int:
        """Which way to push: -1, 0 or 1. `frames` have passed since the last call."""
        change = 0.0 if self._fresh else (error - self.error) / frames
        self._sum = max(-gains.windup, min(gains.windup, self._sum + error * frames))
        self._fresh, self.error = False, error
        self.p, self.i, self.d = gains.kp * error, gains.ki * self._sum, gains.kd * change
        output = self.p + self.i + self.d
        return (output > gains.dead_band) - (output < -gains.dead_band)
