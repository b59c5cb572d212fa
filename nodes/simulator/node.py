"""Paces a game, and serves its topics and services."""

import time
from collections import Counter, deque
from functools import partial
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import CHARACTERS, MOVES, Action, Character, Level, Move, Teleop
from geofriends.msgs.graph import NodeSpec, Request
from geofriends.msgs.message import Event
from geofriends.nodes.runtime.node import LATER, Node, sender_of
from geofriends.nodes.runtime.parameters import Parameters
from geofriends.nodes.runtime.reading import quoted
from geofriends.nodes.runtime.reports import clock_of, is_clock_due, result_of
from geofriends.nodes.simulator.backend import Backend
from geofriends.nodes.simulator.settings import Settings
from geofriends.sim import LevelError, load_world, rules
from geofriends.sim.game import Game
from geofriends.sim.levels.reading import BUNDLED
from geofriends.sim.official.game import OfficialGame
from geofriends.sim.official.kit import find_kit

_MAX_AHEAD = 100_000  # actions
_LIVE = ("speed", "realtime")  # changing any other parameter starts a new episode


class SimulatorNode(Node):
    def __init__(self, spec: NodeSpec) -> None:
        super().__init__(spec, {"": Settings()})
        for topic in (topics.LEVEL, topics.STATE, topics.CLOCK, topics.RESULT):
            self.publications.append(topic)
        for character in CHARACTERS:
            self.subscriptions[topics.ACTION.under(character)] = partial(self._on_action, character)
            self.subscriptions[topics.TELEOP.under(character)] = partial(self._on_teleop, character)
        for service in (self.pause, self.resume, self.step, self.reset, self.load_level, self.list_levels):
            self.services[service.__name__] = service
        self._settings: Settings = self.parameters.groups[""]
        if self._settings.official:
            find_kit(self._settings.official)
        self._game: Backend | None = None
        self._episode, self._first_world = 0, self._settings.world
        self._teleop: dict[Character, tuple[Move, str]] = {}  # the move, and who holds it
        self._stepping: deque[tuple[Request, int]] = deque()  # each open request, and its last frame

    def start(self) -> None:
        self._begin(self.parameters)

    def stop(self) -> None:
        if self._game:
            self._game.close()

    def pause(self) -> int:
        """Stops the clock, and gives the frame."""
        self._finish_stepping()
        self.reconfigure(self.parameters.changed({"paused": True}))
        return self._state.frame

    def resume(self) -> None:
        """Starts the clock again."""
        self.reconfigure(self.parameters.changed({"paused": False}))

    def step(self, frames: Annotated[int, Meta(ge=1)] = 1) -> object:
        """Plays this many frames, each with its controllers' actions, and pauses. Calls add up."""
        if self._state.over:
            raise UserError("the level is over; call reset or load_level")
        start = self._stepping[-1][1] if self._stepping else self.pause()
        self._stepping.append((self.request, start + frames))
        self._advance()
        return LATER

    def reset(self, seed: int | None = None) -> None:
        """Starts the level again, as a new episode."""
        self._begin(self.parameters.changed({} if seed is None else {"seed": seed}))

    def load_level(self, level: int = 1, world: str | None = None) -> None:
        """Starts another level, of this world or another."""
        self._begin(self.parameters.changed({"level": level, "world": quoted(world or self._settings.world)}))

    def list_levels(self) -> dict[str, list[Any]]:
        """The worlds that load_level knows of, and the playable levels of this one."""
        return self.port.consult(partial(_choices, self._settings, self._first_world), dict[str, list[Any]])

    def reconfigure(self, parameters: Parameters) -> None:
        settings: Settings = parameters.groups[""]
        if settings.official != self._settings.official:
            raise UserError("official names a program to run, and so can be set only when the node starts")
        live = {name: getattr(settings, name) for name in (*_LIVE, "paused")}
        if replace(self._settings, **live) != settings:
            self._begin(parameters)
            return
        self.parameters, self._settings = parameters, settings
        if not settings.paused:
            self._finish_stepping()
        self._publish_clock()
        self._due = True
        self._advance()

    def on_event(self, event: Event) -> None:
        if event.kind == "alarm":
            self._due = True
        elif event.kind == "left":
            self._hold({who: held for who, held in self._teleop.items() if held[1] != event.value})
        self._advance()

    def waiting_for(self) -> str | None:
        if self._state.over or self._settings.paused or not (missing := self._missing()):
            return None
        each = " and ".join(f"/{who}/controller (an action on /{who}/action)" for who in missing)
        return f"/both/controller, or for {each}" if len(missing) > 1 else each

    def _begin(self, parameters: Parameters) -> None:
        settings: Settings = parameters.groups[""]
        level = self.port.consult(partial(_read_level, settings), Level | str)
        if isinstance(level, str):
            raise LevelError(level)
        self._episode = self.port.next_episode()
        self._finish_stepping()
        self.parameters, self._settings = parameters, settings
        self.stop()
        conditions = {name: getattr(settings, name) for name in ("seed", "action_delay", "sense_rotation")}
        game = "official" if settings.official else "simulator"
        self._game = _open_game(replace(level, episode=self._episode, game=game, **conditions), settings)
        self._late_moves = deque([("none", "none")] * settings.action_delay)
        self._level, self._state = self._game.level, self._game.state
        self._awaited = settings.characters or tuple(level.starts)
        self._moves: dict[Character, dict[int, Move]] = {who: {} for who in CHARACTERS}  # by frame
        self._last_moves: dict[Character, Move] = {}
        self._teleop_frames: Counter[Character] = Counter()
        self._due = True
        self.port.publish(topics.LEVEL, self._level)
        self._publish_clock()
        self.port.publish(topics.STATE, self._state)
        self._advance()

    def _on_action(self, character: Character, action: Action) -> None:
        now, moves = self._state.frame, self._moves[character]
        if action.episode not in (0, self._episode) or not self._allows(character, action.move):
            return
        # Actions from the shell or a log may run ahead of a lockstep clock. Each keeps its turn.
        frame = action.frame if action.episode else next(reversed(moves), now - 1) + 1
        if self._settings.realtime:
            moves[now] = action.move
        elif len(moves) >= _MAX_AHEAD:
            self.log.warning("dropped an action: %d are already waiting for their frames", _MAX_AHEAD)
        elif frame >= now:
            moves.setdefault(frame, action.move)
        self._advance()

    def _on_teleop(self, character: Character, teleop: Teleop) -> None:
        if teleop.move is None:
            self._hold({who: held for who, held in self._teleop.items() if who != character})
        elif self._allows(character, teleop.move):
            self._hold(self._teleop | {character: (teleop.move, sender_of(teleop))})
        self._advance()

    def _hold(self, teleop: dict[Character, tuple[Move, str]]) -> None:
        if teleop != self._teleop:
            self._teleop = teleop
            self._publish_clock()

    def _allows(self, character: Character, move: Move) -> bool:
        if move not in MOVES[character]:
            self.log.warning(
                "dropped %r: the %s's moves are %s", move, character, ", ".join(MOVES[character])
            )
        return move in MOVES[character]

    def _missing(self) -> list[Character]:
        frame = self._state.frame
        # In real time only the first action is waited for: an agent's set-up precedes the clock.
        if self._settings.realtime and frame > 0 and not self._stepping:
            return []
        return [who for who in self._awaited if frame not in self._moves[who] and who not in self._teleop]

    def _take_move(self, character: Character) -> Move:
        repeated = self._last_moves.get(character, "none") if self._settings.realtime else "none"
        move = self._last_moves[character] = self._moves[character].pop(self._state.frame, repeated)
        if character not in self._teleop or character not in self._level.starts:
            return move
        self._teleop_frames[character] += 1
        return self._teleop[character][0]

    def _advance(self) -> None:
        settings = self._settings
        running = self._stepping or (self._due and not settings.paused)
        if not (running and self._game) or self._state.over or self._missing():
            return
        if self._state.frame == 0:
            self._started = time.perf_counter()
        moves = {who: self._take_move(who) for who in CHARACTERS}
        self._late_moves.append((moves["circle"], moves["rectangle"]))
        state = self._state = self._game.step(*self._late_moves.popleft())
        if self._late_moves and not state.over:
            self._game.expect(*self._late_moves[0])
        self.port.publish(topics.STATE, replace(state, moves={who: moves[who] for who in self._level.starts}))

        if is_clock_due(state):
            self._publish_clock()
        if state.over:
            self._publish_result()
        if self._stepping and (state.over or state.frame >= self._stepping[0][1]):
            self._publish_clock()
            self.reply(self._stepping.popleft()[0], state.frame)
        if state.over:
            self._finish_stepping()
        if settings.speed != "max":
            self._due = False
            self.port.set_alarm(1 / rules.FRAMES_PER_SECOND / settings.speed)
        elif not self._missing():
            self.port.set_alarm(0)  # no action may be coming to prompt the next frame

    def _finish_stepping(self) -> None:
        while self._stepping:
            self.reply(self._stepping.popleft()[0], self._state.frame)

    def _publish_clock(self) -> None:
        clock = clock_of(self._level, self._state, self._settings.paused)
        clock.teleop = {who: move for who, (move, _) in self._teleop.items() if who in self._level.starts}
        self.port.publish(topics.CLOCK, clock)

    def _publish_result(self) -> None:
        state, wall_seconds = self._state, time.perf_counter() - self._started
        result = result_of(self._level, state, sum(state.caught), wall_seconds)
        result.teleop_frames = dict(self._teleop_frames)
        self.port.publish(topics.RESULT, result)


def _open_game(level: Level, settings: Settings) -> Backend:
    if settings.official:
        return OfficialGame(level, settings.official, settings.seed)
    game = Game(
        replace(level, game=settings.game),
        settings.seed,
        settings.noise,
        friction=settings.friction,
        force=settings.force,
        upside_down_lock=settings.upside_down_lock,
        physics=settings.physics,
    )
    if settings.physics == "compiled":
        game.copy().step()  # compiles before the clock starts
    return game


def _read_level(settings: Settings) -> Level | str:
    try:
        return settings.load_level()
    except LevelError as error:
        return str(error)


def _choices(settings: Settings, first_world: str) -> dict[str, list[Any]]:
    def playable(world: str) -> list[int]:
        try:
            return [level.number for level in load_world(world).playable(*settings.characters)]
        except LevelError:
            return []

    worlds = {world: playable(world) for world in (first_world, settings.world, *BUNDLED)}
    return {"worlds": [world for world, levels in worlds.items() if levels], "levels": worlds[settings.world]}
