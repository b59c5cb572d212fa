"""The messages that say how a level stands, whichever game plays it."""

from geofriends.msgs.game import Clock, Level, Result, State
from geofriends.sim.rules import score

_CLOCK_EVERY = 25  # frames


def is_clock_due(state: State) -> bool:
    return state.frame % _CLOCK_EVERY == 0 or state.over


def clock_of(level: Level, state: State, paused: bool) -> Clock:
    return Clock(
        episode=state.episode,
        frame=state.frame,
        seconds=state.seconds,
        diamonds=sum(state.caught),
        score=score(all(state.caught), sum(state.caught), state.seconds, level),
        paused=paused,
    )


def result_of(level: Level, state: State, diamonds: int, wall_seconds: float) -> Result:
    """`diamonds` is the game's own count, which an entry's last sensors may lag behind."""
    return Result(
        episode=state.episode,
        frame=state.frame,
        world=level.world,
        level=level.number,
        seed=level.seed,
        completed=all(state.caught),
        diamonds=diamonds,
        total_diamonds=len(state.caught),
        seconds=state.seconds,
        time_limit=level.time_limit,
        score=score(all(state.caught), diamonds, state.seconds, level),
        game=level.game,
        wall_seconds=wall_seconds,
    )
