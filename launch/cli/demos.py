"""Turns a log into demonstrations: what a learner would have observed, and the actions that were taken."""

from collections.abc import Iterable, Iterator
from statistics import mode
from typing import IO, Any

import numpy as np

from geofriends.msgs.errors import UserError
from geofriends.msgs.game import MOVES, Action, Character, Level, Move, State
from geofriends.msgs.log.teleop import HeldMoves
from geofriends.msgs.wire import Packet
from geofriends.sim.compiled.loops import Compiled
from geofriends.sim.render.observation import ObservationName, Observer
from geofriends.sim.render.sensors import bounds_for


class _Episode:
    def __init__(self, level: Level) -> None:
        self.level = level
        self.states: dict[int, State] = {}
        # By frame: the moves that the game or people are known to have made, and those that agents chose.
        self.taken: dict[int, dict[Character, Move]] = {}
        self.chosen: dict[tuple[str, int], Move] = {}

    def steps(self, who: Character, frame_skip: int) -> Iterator[tuple[State, int]]:
        """A step's action is its commonest move, or a jump, which takes only a frame."""
        steps: dict[int, list[Move]] = {}
        move: Move = "none"
        for frame, taken in self.taken.items():
            move = taken.get(who) or self.chosen.get((who, frame), move)  # in real time, a move is held
            if frame in self.states and move in MOVES[who]:
                steps.setdefault(frame - frame % frame_skip, []).append(move)
        if any(move != "none" for moves in steps.values() for move in moves):
            for frame, moves in steps.items():
                if frame in self.states:
                    yield self.states[frame], MOVES[who].index("jump" if "jump" in moves else mode(moves))


def write_demos(
    log: Iterable[Packet], file: IO[bytes], observation: ObservationName, frame_skip: int
) -> None:
    """Each array has a row for each step of each character that moved."""
    episodes, rows = list(_episodes(log)), list[dict[str, Any]]()
    bounds = bounds_for([episode.level for episode in episodes]) if episodes else None
    for number, episode in enumerate(episodes):
        for who in episode.level.starts:
            observer = Observer(observation, [episode.level], who, run=Compiled(), bounds=bounds)
            for state, action in episode.steps(who, frame_skip):
                seen = observer.observe(state)
                parts = (
                    {f"_{key}": each for key, each in seen.items()} if isinstance(seen, dict) else {"": seen}
                )
                row = {f"observations{key}": each for key, each in parts.items()}
                rows.append(
                    row | {"actions": action, "character": who, "episode": number, "frame": state.frame}
                )
    if not rows:
        raise UserError("the log has no play in it: that needs /level, /state, and a character that moves")
    columns: dict[str, Any] = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    np.savez_compressed(file, **columns)


def _episodes(log: Iterable[Packet]) -> Iterator[_Episode]:
    episode, people = None, HeldMoves()
    for packet in log:
        people.add(packet)
        message = packet.message
        if isinstance(message, Level):
            yield (episode := _Episode(message))
        elif episode and message.episode == episode.level.episode:
            if isinstance(message, State) and len(message.caught) == len(episode.level.diamonds):
                episode.states[message.frame] = message
                episode.taken[message.frame - 1] = message.moves or people.moves
            elif isinstance(message, Action):
                episode.chosen[packet.topic.split("/")[1], message.frame] = message.move
