"""Gives a plan from the bus to the follower for its type."""

import bdb
from collections.abc import Mapping
from typing import Any

import msgspec

from geofriends.msgs.errors import UserError, describe, unknown
from geofriends.msgs.game import MOVES, Character, Level, Move, State
from geofriends.nodes.agents import Follower
from geofriends.nodes.parameters import is_finite


def make_follower(
    route: dict[str, Any],
    level: Level,
    character: Character,
    followers: Mapping[str, type[Follower[Any, Any]]],
    parameters: Mapping[str, Any],
) -> Follower[Any, Any]:
    """`followers` are by their plan types' tags, and `parameters` by the followers' names."""
    tag = str(route.get("type"))
    if tag not in followers:
        raise unknown("plan type", tag, followers)
    kind = followers[tag]
    try:
        typed = msgspec.convert(route, kind.route_type)
        if not is_finite(typed):
            raise ValueError("a number in it is not finite")
        return kind(typed, level, character, parameters[kind.name])
    except bdb.BdbQuit:
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, ValueError) else describe(error)
        raise UserError(f"{kind.name} cannot follow the plan: {reason}") from None


def checked_move(follower: Follower[Any, Any], state: State) -> Move:
    move, who = follower.step(state), follower.character
    if move not in MOVES[who]:
        raise UserError(f"the follower {follower.name} chose {move!r}; the {who} has {', '.join(MOVES[who])}")
    return move
