"""`--sweep` and `--follower`: the several ways in which one planner is played."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from geofriends.launch.bench.rows import Row, grouped
from geofriends.launch.graph.composition import Composition, line_up_each, resolved
from geofriends.launch.graph.description import Description, given_twice
from geofriends.msgs.errors import UserError
from geofriends.nodes.agents.registry import Registry

MAX_COMBINATIONS = 1000
DEFAULT_FOLLOWER = "default"

Sweeps = Mapping[str, Sequence[str]]  # each parameter's values, as they were typed

# As in YAML, a quote opens a text only at the start of a word.
_TOKEN = re.compile(r"""(?<![^\s,:\[{])('(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|(?P<open>['"]))|.""", re.DOTALL)


def read_sweeps(words: Iterable[str]) -> Sweeps:
    sweeps = {}
    for word in words:
        key, sign, text = word.partition(":=")
        if not (key and sign):
            raise UserError(f"expected --sweep node.parameter:=a,b,c, got {word[:80]!r}")
        if key in sweeps:
            raise UserError(f"{key} is swept twice; list all its values in one --sweep")
        sweeps[key] = _values(key, text)
    if (count := math.prod(map(len, sweeps.values()))) > MAX_COMBINATIONS:
        raise UserError(f"the sweep has {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}")
    return sweeps


def _values(key: str, text: str) -> list[str]:
    values, depth = [""], 0
    for token in _TOKEN.finditer(text):
        if token["open"]:
            raise UserError(f"--sweep {key}: a quote is not closed")
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "," and not depth:
            values.append("")
        else:
            values[-1] += token[0]
    if depth:
        raise UserError(f"--sweep {key}: its brackets do not match")
    if not all(values := [value.strip() for value in values]):
        raise UserError(f"--sweep {key} lacks a value; list them as in {key}:=1,5,10")
    return values


def vary(
    descriptions: Sequence[Description], overrides: Mapping[str, Any], sweeps: Sweeps, registry: Registry
) -> list[dict[str, Composition]]:
    """Each description's compositions by label. A label has only the swept values that take effect there."""
    if both := [key for key in sweeps if key in overrides]:
        raise _swept_and_set(both[0], both[0])
    picks = list(itertools.product(*(enumerate(values) for values in sweeps.values())))
    choices = [{key: value for key, (_, value) in zip(sweeps, pick, strict=True)} for pick in picks]
    varied = []
    for compositions in line_up_each(
        descriptions, [{**overrides, **each} for each in choices], registry, sweeps
    ):
        effects = compositions[0].effects
        _check_apart(effects, sweeps)
        labelled: dict[str, Composition] = {}
        first: dict[str, dict[str, tuple[int, str]]] = {}
        for pick, composition in zip(picks, compositions, strict=True):
            taken = {key: each for key, each in zip(sweeps, pick, strict=True) if key in effects}
            # By what the nodes get, since 5 and 5.0 are one value.
            earlier = first.setdefault(repr(composition.parameters), taken)
            if twice := [key for key in taken if taken[key] != earlier[key]]:
                raise UserError(f"--sweep {twice[0]} has the value {earlier[twice[0]][1]} twice; keep one")
            labelled[" ".join(f"{key}:={value}" for key, (_, value) in taken.items())] = composition
        varied.append(labelled)
    return varied


def _check_apart(effects: Mapping[str, list[str]], sweeps: Sweeps) -> None:
    for earlier, later in itertools.combinations(effects, 2):
        if later in sweeps and set(effects[earlier]) & set(effects[later]):
            raise given_twice(earlier, later) if earlier in sweeps else _swept_and_set(later, earlier)


def _swept_and_set(swept: str, fixed: str) -> UserError:
    return UserError(f"{swept} is both swept and set{'' if swept == fixed else f', as {fixed}'}; keep one")


def unmoved(rows: Iterable[Row]) -> list[str]:
    """The planners whose variants all played alike. Which follower gets a plan may show only in play."""
    return [
        planner
        for planner, own in grouped(rows, lambda row: row.planner).items()
        if len({row.variant for row in own}) > 1
        and len({(row.world, row.level, row.seed) for row in own})
        == len({(row.world, row.level, row.seed, row.frames, row.diamonds, row.error) for row in own})
    ]


def name_followers(specs: Sequence[str]) -> dict[str, str]:
    """By their classes' names, with as much of the path as tells them apart. The default has neither."""
    files = ["" if spec == DEFAULT_FOLLOWER else _follower_file(spec) for spec in specs]
    if twice := [spec for spec, file in zip(specs, files, strict=True) if files.count(file) > 1]:
        raise given_twice(*[f"--follower {twice[0]}"] * 2)
    names = [file.rpartition(":")[2] for file in files]
    for parts in itertools.count(1):
        if len(set(names)) == len(names):
            break
        names = [file and str(Path(*Path(file).parts[-parts:])) for file in files]
    return dict(zip(names, files, strict=True)) or {"": ""}


def _follower_file(spec: str) -> str:
    if ".py:" not in spec:
        raise UserError(f"--follower {spec}: expected file.py:Class, or the word {DEFAULT_FOLLOWER}")
    Registry(follower=spec)  # refuses it by the name that was typed
    return resolved(spec)
