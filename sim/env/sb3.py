"""Hands a vector environment to Stable-Baselines3, which has an API of its own for them."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv


class Sb3VecEnv(VecEnv):  # type: ignore[misc]
    """A game is reset in the step that ends it. Only such a step has an info."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        last, rewards, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in ended]
        for i in np.flatnonzero(ended):
            final = {key: each[i] for key, each in last.items()} if isinstance(last, dict) else last[i]
            infos[i] = {"terminal_observation": final, "is_success": bool(info["completed"][i])}
            infos[i]["TimeLimit.truncated"] = not terminated[i]
        observations = self.envs.reset(options={"reset_mask": ended.copy()})[0] if ended.any() else last
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("the games of a batch have no attributes of their own")

    def env_method(self, method_name: str, *arguments: Any, **named: Any) -> list[Any]:
        raise NotImplementedError("the games of a batch have no methods of their own")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
