"""What there is to draw: a level, its states, and who played what on each frame."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from geofriends.msgs.agent import Replan
from geofriends.msgs.game import CHARACTERS, Character, Level, Role, State, characters_of
from geofriends.msgs.log.plans import PlanHistory, Setback, Stint

PERSON = "a person"


@dataclass
class Change:
    """A plan that came after the first, or that came to nothing."""

    frame: int
    role: Role
    kind: Literal["replan", "swap", Setback]
    planner: str = ""


@dataclass
class Run:
    """A level that has not been played has only its first state."""

    level: Level
    states: list[State]
    is_recorded: bool = False
    plans: dict[Role, PlanHistory] = field(default_factory=lambda: defaultdict(PlanHistory))
    # The frames on which a person chose each character's move.
    by_hand: dict[Character, set[int]] = field(default_factory=lambda: defaultdict(set))
    requests: list[Replan] = field(default_factory=list)  # a team's, for plans

    def causers(self, change: Change) -> tuple[Character, ...]:
        """Of a team, the character that its request for the plan names first, or both if it names neither."""
        reasons = [
            each.reason for each in self.requests if each.frame <= change.frame and change.role == "both"
        ]
        named = [word for word in re.findall(r"\w+", reasons[-1] if reasons else "") if word in CHARACTERS]
        return (named[0],) if named else characters_of(change.role)

    def is_by_hand(self, role: Role, frame: int) -> bool:
        frame = min(frame, self.states[-1].frame - 1)  # no move is chosen on the last
        return all(frame in self.by_hand[who] for who in characters_of(role))

    @cached_property
    def played(self) -> dict[Role, list[Stint]]:
        """The plans that moved a character. A controller plays on, to no effect, while a person has it."""
        played = {}
        for role, history in self.plans.items():
            steered = (state.frame for state in self.states if not self.is_by_hand(role, state.frame))
            played[role] = [each for each in dict.fromkeys(map(history.stint_at, steered)) if each.planner]
        return played

    @cached_property
    def changes(self) -> list[Change]:
        changes = []
        for role, history in self.plans.items():
            for before, stint in pairwise(each for each in history.stints if each.planner):
                is_swap = stint.planner != before.planner
                changes.append(Change(stint.frame, role, "swap" if is_swap else "replan", stint.planner))
            changes += [Change(frame, role, kind) for frame, kind in history.setbacks]
        felt = (change for change in changes if not self.is_by_hand(change.role, change.frame))
        return sorted(felt, key=lambda change: change.frame)

    def caption(self, state: State) -> str:
        parts = [f"{self.level.world}, level {self.level.number}", self._credit(state.frame)]
        if self.is_recorded:
            parts += [f"{state.seconds:.1f} s", f"{sum(state.caught)} of {len(state.caught)} diamonds"]
            parts += ["unfinished"] if state is self.states[-1] and not state.over else []
        return " | ".join(filter(None, parts))

    def _credit(self, frame: int) -> str:
        """Who has played up to this frame."""
        credits = {}
        for who, turns in self._turns.items():
            names = [name for since, name in turns if since <= frame]
            distinct = list(dict.fromkeys(names))
            credit = ", then ".join(names) if names == distinct else " and ".join(distinct) + " by turns"
            history = self._history_of(who)
            if not turns and history.failed_search:
                credit = f"{history.failed_search.planner} found no plan"
            credits[who] = credit
        if len(set(credits.values())) == 1:
            return credits.popitem()[1]
        return "; ".join(f"{who}: {credit}" for who, credit in credits.items() if credit)

    @cached_property
    def _turns(self) -> dict[Character, list[tuple[int, str]]]:
        """Each character's players, with the frame on which each took over."""
        turns = {}
        for who in self.level.starts:
            history = self._history_of(who)
            players = [
                (frame, PERSON if self.is_by_hand(who, frame) else history.stint_at(frame).planner)
                for frame in (state.frame for state in self.states)
            ]
            groups = groupby((each for each in players if each[1]), key=lambda each: each[1])
            turns[who] = [next(group) for _, group in groups]
        return turns

    def _history_of(self, who: Character) -> PlanHistory:
        return self.plans.get(who) or self.plans.get("both") or PlanHistory()
