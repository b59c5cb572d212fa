"""Composes the layers of a run into pictures."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, product

from msgspec.structs import replace

from geofriends.launch.draw import symbols
from geofriends.launch.draw.run import Change, Run
from geofriends.msgs.agent import Marker
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.game import Point, State
from geofriends.msgs.log.plans import Stint
from geofriends.msgs.path import LETTERS
from geofriends.sim import rules
from geofriends.sim.render.key import Symbol, with_key
from geofriends.sim.render.lettering import Lettering
from geofriends.sim.render.picture import COLORS, characters, picture
from geofriends.sim.render.shapes import Picture, Shape, along

_OF_A_RUN = {
    "trail": "where each character went",
    "start": "where each character began",
    "replans": "where a plan was taken, failed or was dropped",
}
_OF_ANY = {
    "labels": "the texts beside points",
    "key": "what each symbol means",
    "caption": "the level, who played, and the result",
}
_POSE_EVERY = 10  # frames
_KEY_SHARE = 0.9  # of the labels' size


def layers_of(run: Run) -> dict[str, str]:
    """Each layer's name, and what it shows."""
    layers = {
        marker.layer: f"part of {each.planner}'s plan" for each in _plans(run) for marker in each.markers
    }
    for marker in _follower_markers(run, run.states):
        layers.setdefault(marker.layer, "the follower's, in an animation or with --frame")
    return layers | (_OF_A_RUN if run.is_recorded else {}) | _OF_ANY


def chosen_layers(run: Run, only: Collection[str] = (), hidden: Collection[str] = ()) -> set[str]:
    """`only` chooses among the layers of plans and followers."""
    known = layers_of(run)
    if wrong := [name for name in (*only, *hidden) if name not in known]:
        raise unknown("layer", wrong[0], known)
    kept = {*only, *_OF_A_RUN, *_OF_ANY} if only else known
    return {name for name in known if name in kept and name not in hidden}


class Figure:
    def __init__(self, run: Run, layers: Collection[str], text_size: float, grid: bool = False) -> None:
        self.run, self._layers, self._size, self._is_ruled = run, layers, text_size, grid
        self._frames = [state.frame for state in run.states]
        planners = dict.fromkeys(stint.planner for stint in _plans(run))
        self._styles = {name: index + run.is_recorded for index, name in enumerate(planners)}
        self._markers_of = cache(self._dashed)

    def summary(self) -> Picture:
        """The whole run as it ended, over the first plan that was played of each planner."""
        run, last = self.run, self.run.states[-1]
        if not run.is_recorded:
            plans = _plans(run)
            return self._compose(last, plans, [], self._lettering(plans, [last]), self._key_of_plans(plans))
        plans = []
        key: dict[str, Symbol] = {}
        for stints in run.played.values():
            for planner in dict.fromkeys(stint.planner for stint in stints):
                first, *later = (stint for stint in stints if stint.planner == planner)
                plans.append(first)
                key |= self._key_of_plans([first], " (first plan)" if later else "")
        marks: list[Shape] = []
        ends: dict[str, Symbol] = {}
        if "start" in self._layers:
            marks += characters(run.states[0], faint=True)
        for who, faint in product(run.level.starts, (True, False) if "start" in self._layers else (False,)):
            name = "start" if faint else "end"
            ends[f"{who}'s {name}" if len(run.level.starts) > 1 else name] = symbols.character(who, faint)
        key = ends | self._key_of_run(last) | key | self._key_of_diamonds([last])
        return self._compose(last, plans, [], self._lettering(plans, [run.states[0], last]), key, marks)

    def moment(self, frame: int) -> Picture:
        first, last = self._frames[0], self._frames[-1]
        if not first <= frame <= last:
            raise UserError(f"the episode has frames {first} to {last}, and so no frame {frame}")
        return next(self.moments([self.run.states[bisect_right(self._frames, frame) - 1]]))

    def moments(self, states: Sequence[State]) -> Iterator[Picture]:
        """The run on each of these frames, with the plans then in force. They have one size and one key."""
        plans = list(dict.fromkeys(stint for state in states for stint in self._in_force(state.frame)))
        key = self._key_of_run(max(states, key=lambda state: state.frame)) | self._key_of_plans(plans)
        followers = self._key_of_layers(_follower_markers(self.run, states))
        key |= {f"follower's {layer}": symbol for layer, symbol in followers.items()}
        key |= self._key_of_diamonds(states)
        is_still = len(states) == 1
        lettering = self._lettering(plans, states if is_still else self.run.states[::_POSE_EVERY])
        for state in states:
            extra = list(_follower_markers(self.run, [state]))
            drawn = self._compose(state, self._in_force(state.frame), extra, lettering, key)
            drawn.shapes += () if is_still else characters(state)  # labels keep still, so these pass in front
            yield drawn

    def _compose(
        self,
        state: State,
        plans: Iterable[Stint],
        extra: Iterable[Marker],
        lettering: Lettering,
        key: dict[str, Symbol],
        under: Iterable[Shape] = (),
    ) -> Picture:
        markers = [marker for stint in plans for marker in self._markers_of(stint)]
        markers += self._trails(state)
        marks = [*(symbols.grid() if self._is_ruled else ()), *under]
        for change in self._changes(state):
            for at in self._places_of(change):
                marks += symbols.CHANGES[change.kind][1](at, self._size)
            if change.kind == "swap":
                label = f"{change.planner} from {change.frame / rules.FRAMES_PER_SECOND:.1f} s"
                markers.append(Marker("replans", "dots", [at], COLORS["black"], 0.4 * self._size, [label]))
        for center, caught in zip(self.run.level.diamonds, state.caught, strict=False):
            marks += symbols.ring(center, 1.3 * rules.DIAMOND_TIP) if state.over and not caught else ()
        markers = [marker for marker in (*markers, *extra) if marker.layer in self._layers]
        if "labels" not in self._layers:
            markers = [replace(marker, labels=[]) for marker in markers]
        caption = self.run.caption(state) if "caption" in self._layers else ""
        drawn = picture(self.run.level, state, markers, caption, marks, lettering)
        return with_key(drawn, key, _KEY_SHARE * self._size) if "key" in self._layers else drawn

    def _in_force(self, frame: int) -> list[Stint]:
        steering = (each for role, each in self.run.plans.items() if not self.run.is_by_hand(role, frame))
        return [stint for history in steering if (stint := history.stint_at(frame)).planner]

    def _dashed(self, stint: Stint) -> list[Marker]:
        return [symbols.dashed(each, self._styles[stint.planner]) for each in stint.markers]

    def _trails(self, until: State) -> Iterator[Marker]:
        """One for each stretch that an agent or a person played."""
        states = self.run.states[: bisect_right(self._frames, until.frame)]
        for who in self.run.level.starts if "trail" in self._layers else ():
            held, start = self.run.by_hand[who], 0
            for is_held, stretch in groupby(state.frame in held for state in states[:-1]):
                end = start + len(list(stretch))
                bodies = [state.body(who) for state in (*states[start:end:3], states[end])]
                color, width = (symbols.BY_HAND, 6) if is_held else (COLORS[f"{who} trail"], 3.5)
                yield Marker("trail", "path", [(body.x, body.y) for body in bodies], color, width)
                start = end

    def _changes(self, until: State) -> list[Change]:
        return [each for each in self.run.changes if each.frame <= until.frame and "replans" in self._layers]

    def _places_of(self, change: Change) -> list[Point]:
        state = self.run.states[min(bisect_left(self._frames, change.frame), len(self._frames) - 1)]
        return [(body.x, body.y) for body in map(state.body, self.run.causers(change))]

    def _lettering(self, plans: Iterable[Stint], posed: Iterable[State]) -> Lettering:
        """Keeps labels off the lines, the diamonds, and the characters as in `posed`."""
        markers = [
            *(marker for stint in plans for marker in stint.markers),
            *self._trails(self.run.states[-1]),
        ]
        paths = [each.points for each in markers if each.shape == "path" and each.layer in self._layers]
        bodies = [state.body(who) for state in posed for who in self.run.level.starts]
        things = [*self.run.level.diamonds, *((body.x, body.y) for body in bodies)]
        things += (at for change in self._changes(self.run.states[-1]) for at in self._places_of(change))
        area = list(product(range(-30, 31, 10), repeat=2))
        busy = [(x + across, y + down) for x, y in things for across, down in area]
        solids = [*self.run.level.obstacles, *rules.border(thickness=rules.LEFT)]
        return Lettering(self._size, [*busy, *(point for path in paths for point in along(path, 4))], solids)

    def _key_of_run(self, until: State) -> dict[str, Symbol]:
        names = {COLORS[f"{who} trail"]: f"{who}'s trail" for who in self.run.level.starts}
        key = {
            names.get(each.color, "a person's moves"): symbols.sample([each]) for each in self._trails(until)
        }
        return key | dict(symbols.CHANGES[change.kind] for change in self._changes(until))

    def _key_of_plans(self, plans: Iterable[Stint], note: str = "") -> dict[str, Symbol]:
        key: dict[str, Symbol] = {}
        for stint in plans:
            layers = self._key_of_layers(stint.markers, self._styles[stint.planner])
            key |= {f"{stint.planner}'s {layer}{note}": symbol for layer, symbol in layers.items()}
            for marker in stint.markers:
                if {"labels", marker.layer} <= set(self._layers):
                    used = (re.sub(r"^\d+ ", "", label) for label in marker.labels)
                    key |= {
                        f"{each}: {LETTERS[each]}": symbols.sample([marker])
                        for each in used
                        if each in LETTERS
                    }
        return key

    def _key_of_layers(self, markers: Iterable[Marker], style: int = 0) -> dict[str, Symbol]:
        layers: dict[str, list[Marker]] = {}
        for marker in markers:
            if marker.points and marker.layer in self._layers:
                layers.setdefault(marker.layer, []).append(marker)
        return {layer: symbols.sample(own, style) for layer, own in layers.items()}

    def _key_of_diamonds(self, states: Iterable[State]) -> dict[str, Symbol]:
        seen = {(caught, state.over and not caught) for state in states for caught in state.caught}
        names = {(False, False): "diamond", (True, False): "caught diamond", (False, True): "missed diamond"}
        return {name: symbols.diamond(*kind) for kind, name in names.items() if kind in seen}


def _plans(run: Run) -> list[Stint]:
    """Those that may be drawn. With no run to mistake it for, a search that failed is worth seeing."""
    if run.is_recorded:
        return [stint for stints in run.played.values() for stint in stints]
    return [
        stint for each in run.plans.values() for stint in each.stints or filter(None, [each.failed_search])
    ]


def _follower_markers(run: Run, states: Iterable[State]) -> Iterator[Marker]:
    for state, (role, history) in product(states, run.plans.items()):
        if not (state.over or run.is_by_hand(role, state.frame)):
            yield from history.status_at(state.frame).markers
