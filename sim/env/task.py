"""The arguments of every environment, and the spaces that follow from them. docs/learning.md has them."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from geofriends.msgs.game import MOVES, Engine, Level, Role, State, characters_of
from geofriends.sim import rules
from geofriends.sim.env.level_sets import Levels, LevelSet, Worlds
from geofriends.sim.game import checked_engine
from geofriends.sim.levels.ledges import Run, plainly
from geofriends.sim.render import egocentric, pixels
from geofriends.sim.render.observation import FRAME_SKIP, ObservationName, Observer, checked_observation
from geofriends.sim.render.sensors import bounds_for


class Task:
    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 25}
    render_mode: str | None

    def __init__(
        self,
        character: Role,
        world: Worlds | None = None,
        level: Levels | None = None,
        frame_skip: int = FRAME_SKIP,
        noise: float = True,
        render_mode: str | None = None,
        action_delay: int = rules.ACTION_DELAY,
        physics: Engine = "pymunk",
        observation: ObservationName = "sensors",
        reward: Literal["score", "shaped"] = "score",
        partner: str | None = None,
    ) -> None:
        """Each episode draws one of the levels that `world` and `level` name; either may be a list."""
        if not isinstance(noise, float | Real | np.bool_) or not 0 <= float(noise) < math.inf:
            raise ValueError(f"noise must be True, False or a scale of at least 0, not {noise!r}")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        if reward not in ("score", "shaped"):
            raise ValueError(f"reward must be 'score' or 'shaped', not {reward!r}")
        if not isinstance(partner, str | None):
            raise ValueError(f"partner must name a planner, such as 'racer', not {partner!r}")
        if partner is not None and character == "both":
            raise ValueError("this environment plays both characters, so it has no place for a partner")
        self.character, self.characters = character, characters_of(character)
        self.frame_skip, self.action_delay = (
            whole("frame_skip", frame_skip, 1),
            whole("action_delay", action_delay, 0),
        )
        self.noise, self.render_mode, self.physics = noise, render_mode, checked_engine(physics)
        self.metadata = self.metadata | {"render_fps": rules.FRAMES_PER_SECOND / frame_skip}
        self._observation, self._is_shaped, self._partner = (
            checked_observation(observation),
            reward == "shaped",
            partner,
        )
        self._levels = LevelSet(world, level, "both" if partner is not None else character)
        self._bounds = bounds_for(self._levels.known)

    def _action_space(self, role: Role) -> spaces.Space[Any]:
        counts = [len(MOVES[who]) for who in characters_of(role)]
        return spaces.MultiDiscrete(counts) if role == "both" else spaces.Discrete(counts[0])

    def _observation_space(self, role: Role) -> spaces.Space[Any]:
        if self._observation == "pixels":
            return spaces.Box(0, 255, pixels.SHAPE, np.uint8)
        if self._observation == "egocentric":
            return spaces.Box(-1, 1, (2,) * (role == "both") + (len(egocentric.COLUMNS),))
        low, high = self._bounds
        return spaces.Dict({key: spaces.Box(low[key], high[key]) for key in low})

    def _observer_for(self, levels: Sequence[Level], games: int = 1, threads: int = 1) -> Observer:
        run: Run = plainly
        if self._observation != "sensors" or self._is_shaped:  # only these pay for importing numba
            from geofriends.sim.compiled.loops import Compiled

            run = Compiled(threads)
        return Observer(self._observation, levels, self.character, games, run, self._bounds)

    def _draw(self, dice: np.random.Generator, seed: int | None) -> tuple[int, int]:
        """An episode's level, by its place among those that are drawn, and its seed."""
        place = int(dice.integers(len(self._levels.drawn)))
        return place, int(dice.integers(2**32)) if seed is None else seed

    def _checked_options(self, options: Mapping[str, Any] | None, *known: str) -> Mapping[str, Any]:
        if not isinstance(options, Mapping | None):
            raise ValueError(f"options must be a dict such as {{'level': 3}}, not {options!r}")
        for name in options or ():
            if name not in known:
                self._on_unknown_option(
                    f"reset has no option {name!r}; it has only {' and '.join(map(repr, known))}"
                )
        return options or {}

    def _on_unknown_option(self, complaint: str) -> None:
        raise ValueError(complaint)


def narrowed(seed: int | None) -> int | None:
    """A vector environment packs the seeds of its infos into int64, so a wider one loses its high bits."""
    return seed % 2**63 if isinstance(seed, int) and seed > 0 else seed


def whole(name: str, value: int, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)


def rendered(level: Level, state: State) -> Any:
    from geofriends.sim.render.picture import picture
    from geofriends.sim.render.raster import rasterize

    return np.array(rasterize(picture(level, state), scale=0.5))
