"""Compares a plug-in's trials across fresh processes, and says what differs."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from geofriends.launch.checks import trials
from geofriends.launch.checks.trials import Case, Order, Trial, cases_for
from geofriends.msgs.errors import UserError, describe_exit
from geofriends.msgs.game import characters_of
from geofriends.nodes.agents.registry import Registry
from geofriends.sim.levels.reading import load_world

Check = Literal["interface", "repeats", "stateless"]
CHECKS: dict[Check, str] = {
    "interface": "keeps to the interface",
    "repeats": "repeats",
    "stateless": "keeps no state between calls",
}
_LEVELS = 2
_PATIENCE = 600  # seconds for a process, in case a hang cannot be interrupted
_RANDOM = (
    "Draw randomness only from the seed, budget by iterations, and do not iterate over a set of strings."
)
_STATE = "Keep nothing in globals, in class attributes or in a generator that is seeded only once."


class Finding(Struct):
    check: Check
    passed: bool | None  # None if an earlier fault kept it from being tried
    detail: str = ""


def check(planner: str, follower: str, world: str | None) -> list[Finding]:
    cases = _cases(planner, follower, world)
    found: dict[Check, str] = {}
    order = Order(planner, follower, [*cases, cases[0]], watched=False)
    for name, detail in _faults(order):
        found[name] = detail
        if detail:
            break
    return [Finding(name, not found[name] if name in found else None, found.get(name, "")) for name in CHECKS]


def _faults(order: Order) -> Iterator[tuple[Check, str]]:
    """Each step relies on those before it. An empty text is a pass."""
    first = _run(order)
    if faulty := next((each for each in first[:-1] if each.fault), None):
        yield "interface", f"On {faulty.title}: {faulty.fault}"
    if not any(each.moves for each in first):
        yield (
            "interface",
            f"It made no plan ({first[0].failure}). Name levels that it can solve with --world.",
        )
    yield "interface", ""

    again = _run(order, hash_seed=2)
    yield "repeats", _difference(first, again, "in two fresh processes", _RANDOM)

    backwards = _run(replace(order, cases=order.cases[-2::-1]))
    later = [first[-1], *reversed(backwards)], "once it had solved others"
    yield "stateless", _difference([first[0], *first[:-1]], *later, _STATE)

    watched = _run(replace(order, watched=True))
    yield "interface", _difference(first, watched, "while it was watched", "`insight` must change nothing.")


def _difference(ones: list[Trial], others: list[Trial], when: str, advice: str) -> str:
    for one, other in zip(ones, others, strict=True):
        if one.fault != other.fault:
            return f"On {one.title}, {when}: {one.fault or other.fault}"
        if one != other:
            what = "It made another plan" if one.plan != other.plan else "It made other moves"
            return f"{what} on {one.title}, {when}. {advice}"
    return ""


def _cases(planner: str, follower: str, world: str | None) -> list[Case]:
    registry = Registry([planner], follower)
    name = registry.name_of(planner)
    roles = registry.planners[name].characters
    registry.check_followed((name, role) for role in roles)
    cases = [
        replace(case, title=f"{case.title}{f', as the {role}' if world and len(roles) > 1 else ''}")
        for role in roles
        for level in load_world(world or role).playable(*characters_of(role))[:_LEVELS]
        for case in cases_for(level, role)
    ]
    if not cases:
        raise UserError(f"{world} has no level that {name} can play")
    return cases


def _run(order: Order, hash_seed: int = 1) -> list[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        (results := Path(folder, "trials")).touch()
        try:
            status = subprocess.run(
                [sys.executable, "-P", "-m", trials.__name__, results],
                input=msgspec.msgpack.encode(order),
                stdout=subprocess.DEVNULL,
                env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
                timeout=_PATIENCE,
                check=False,
            ).returncode
            ending = f"its process {describe_exit(status)}"
        except subprocess.TimeoutExpired:
            ending = "it hung"
        done = msgspec.json.Decoder(Trial).decode_lines(results.read_bytes())
    return done + [Trial(case.title, fault=ending) for case in order.cases[len(done) :]]
