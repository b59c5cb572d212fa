"""Plays a plan from the bus with the follower that it names."""

import bdb
from collections.abc import Mapping
from typing import Any

import msgspec

from geofriends.msgs.agent import Insight, Plan
from geofriends.msgs.errors import UserError, describe, machine_fault
from geofriends.msgs.game import MOVES, Character, Level, Move, Role, State
from geofriends.msgs.plain import plain, typed
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.runtime.parameters import is_finite


class Following:
    """A follower at work on one plan. Its code and its answers are both distrusted."""

    def __init__(
        self,
        plan: Plan,
        level: Level,
        role: Role,
        registry: Registry,
        parameters: Mapping[str, Any],
    ) -> None:
        """`parameters` are by the registry's groups."""
        if plan.route is None:
            raise UserError(str(plan.failure or "it has no route"))
        name = registry.follower_of(plan.planner, role, plan.route.get("type"), plan.follower)
        if name not in registry.followers:
            raise UserError(f"this controller has no follower {name}; give it the planner's --planner too")
        self.plan, self.group, self.plugin = plan, registry.group_of(name), registry.followers[name]
        self._level = level
        self._generators = registry.generators("follower", level.seed, plan.frame)
        self.plugin.activate(self._generators)
        is_own_code_running = False
        try:
            route = typed(plan.route, self.plugin.kind.route_type)
            if not is_finite(route):
                raise ValueError("a number in it is not finite")
            is_own_code_running = self.plugin.code is not None
            self.follower = self.plugin.kind(route, level, role, parameters[self.group])
            for state in plan.played:
                self.step(state)
                self.take_notes()
        except Exception as error:
            if isinstance(error, bdb.BdbQuit) or machine_fault(error):
                raise
            is_refusal = isinstance(error, ValueError | UserError)
            if is_own_code_running and not is_refusal:
                raise  # a bug, as it would be in `step`: it must not pass for a level that was lost
            reason = str(error) if is_refusal else describe(error)
            raise UserError(f"{self.plugin.kind.name} cannot follow the plan: {reason}") from None

    def step(self, state: State) -> dict[Character, Move]:
        self.plugin.activate(self._generators)
        follower, moves = self.follower, {}
        state = self._level.sensed(state, follower.characters)
        if follower._history.overrule(state) and follower.late_moves:
            follower.late_moves[-1] = follower._history.late_moves[-1]
        answer = follower.step(state)
        for who in follower.characters:
            move, known = answer.get(who) if isinstance(answer, dict) else answer, MOVES[who]
            if not isinstance(move, str) or move not in known:
                raise UserError(
                    f"the follower {follower.name} chose {move!r}; the {who} has {', '.join(known)}"
                )
            moves[who] = known[known.index(move)]  # plain text, also for numpy's
        follower.late_moves.append(moves)
        follower._history.record(state, moves)
        return moves

    def take_over_from(self, earlier: "Following") -> None:
        self.follower._history = earlier.follower._history
        self.follower.take_over_from(earlier.follower)

    def take_notes(self) -> list[str]:
        notes, self.follower.notes[:] = [str(note) for note in self.follower.notes], []
        return notes

    def insight(self) -> Insight:
        """Only a watched run asks, so a fault here is shown and must not change the run."""
        if self.plugin.code is None:
            return self.follower.insight()
        try:
            insight = self.follower.insight()
            signals = {name: float(value) for name, value in insight.signals.items()}
            return typed(plain(msgspec.structs.replace(insight, signals=signals)), Insight)
        except bdb.BdbQuit:
            raise
        except Exception as error:
            return Insight(detail={"insight failed": describe(error)})
