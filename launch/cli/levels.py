"""`gf levels` and `gf generate`."""

import itertools
import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from geofriends.launch.cli.options import Json, Overwrite
from geofriends.launch.cli.output import as_json, print_table, progress_bar
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.files import check_free, is_device, replacing
from geofriends.msgs.game import ROLES
from geofriends.msgs.plain import printable
from geofriends.sim.levels.reading import BUNDLED, LevelError, World, load_world
from geofriends.sim.levels.writing import in_whole_numbers, world_xml
from geofriends.sim.official.reading import objections

MAX_LEVELS = 1000  # so that the file stays within the size that can be read


def levels(
    world: Annotated[
        str | None, typer.Argument(help="A level file or a bundled world; by default, all bundled.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Name each diamond that is outside the arena, inside a block or out of racer's reach, "
            "and each level that is refused, here or by the official game. "
            "The exit status is 1 if there is any.",
        ),
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT.xml", help="Write the world as the official game needs it."
        ),
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """List a world's levels, check them, or write them for the official game."""
    if output:
        if world is None or check or json:
            raise UserError("--output needs a WORLD, and cannot be used with --check or --json")
        _rewrite(load_world(world), output, overwrite)
        return
    if overwrite:
        raise UserError("--overwrite has no effect without --output")
    worlds = [load_world(name) for name in (BUNDLED if world is None else [world])]
    places = [(each, number) for each in worlds for number in each.numbers]
    if check:
        _check(places, json)
    elif json:
        for place in places:
            print(as_json(_level_row(*place)))
    else:
        headings = ["world", "level", "characters", "diamonds", "obstacles", "limit", "description"]
        print_table(headings, (_cells(_level_row(*place)) for place in places))


def generate(
    characters: Annotated[str, typer.Argument(metavar="circle|rectangle|both", help="Who plays the levels.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="WORLD.xml", help="The level file to write.")
    ],
    count: Annotated[int, typer.Option("--levels", min=1, max=MAX_LEVELS, help="How many levels.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Another seed gives other levels.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Make a world of random levels, each of which racer has solved."""
    from geofriends.launch.checks.solved_levels import solved_levels

    if characters not in ROLES:
        raise unknown("kind of level", characters, ROLES)
    _check_output(output, overwrite)
    with replacing(output) as draft, draft.open("wb") as file:  # a bad path fails here, before the work
        with progress_bar() as bar:
            # Not `bar.track`: an early Ctrl-C leaves its thread running for ever.
            task, chosen = bar.add_task("generating", total=count), []
            for level in itertools.islice(solved_levels(characters, seed), count):
                chosen.append(level)
                bar.advance(task)
        check_free(output, overwrite)
        file.write(world_xml(chosen))
    logging.getLogger("gf generate").info("wrote %s to %s", _counted(count, "level"), output)


def _check_output(output: Path, overwrite: bool) -> None:
    if output.suffix.lower() != ".xml" and not is_device(output):
        raise UserError(f"{output}: the name must end in .xml")
    check_free(output, overwrite)


def _rewrite(world: World, output: Path, overwrite: bool) -> None:
    """A refused level stops it, so that none is lost."""
    _check_output(output, overwrite)
    read = [world.level(number) for number in world.numbers]
    rounded, log = [in_whole_numbers(level) for level in read], logging.getLogger("gf levels")
    with replacing(output) as draft:
        draft.write_bytes(world_xml(rounded))
    for number, (old, new) in enumerate(zip(read, rounded, strict=True), 1):
        if new != old:
            log.warning("level %d: its sizes and time limit are rounded to whole numbers", old.number)
        if number != old.number:
            log.warning("level %d is now level %d", old.number, number)
    log.info("wrote %s to %s", _counted(len(read), "level"), output)


def _check(places: list[tuple[World, int]], json: bool) -> None:
    from geofriends.launch.checks.level import faults_of

    faulty, misread, bar = 0, False, progress_bar()
    task = bar.add_task("checking", total=len(places))
    for world, number in places:
        row, name = _level_row(world, number), f"{world.name}, level {number}"
        try:
            with bar:  # it leaves the screen before anything is printed
                faults = [] if row["refused"] else faults_of(world.source, world.level(number))
        except UserError as error:
            raise UserError(f"{printable(name)}: {error}") from error
        bar.advance(task)
        official = (
            [] if row["refused"] else [f"the official game {each}" for each in objections(world, number)]
        )
        remarks = [f"refused: {row['refused']}"] if row["refused"] else [*faults, *official]
        faulty, misread = faulty + bool(remarks), misread or bool(official)
        if json:
            print(as_json(row | {"faults": faults, "official_faults": official}), flush=True)
        else:
            for remark in remarks:
                print(printable(f"{name}: {remark}"), flush=True)
    if not json:
        verdict = f"found faults in {faulty}" if faulty else "racer caught every diamond"
        print(f"Checked {_counted(len(places), 'level')}, and {verdict}.")
        if misread:
            print("`gf levels WORLD -o OUT.xml` writes a world as the official game needs it.")
    if faulty:
        raise typer.Exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _cells(row: dict[str, Any]) -> list[object]:
    if row["refused"]:
        return [row["world"], row["level"], "", "", "", "", f"refused: {row['refused']}"]
    sizes = row["diamonds"], row["obstacles"], f"{row['time_limit']:g} s"
    return [row["world"], row["level"], " and ".join(row["characters"]), *sizes, row["description"]]


def _level_row(world: World, number: int) -> dict[str, Any]:
    row = {"world": world.name, "level": number}
    try:
        level = world.level(number)
    except LevelError as error:
        return row | {"refused": str(error).removeprefix(f"{world.source}, level {number}: ")}
    return row | {
        "characters": list(level.starts),
        "diamonds": len(level.diamonds),
        "obstacles": len(level.obstacles),
        "time_limit": level.time_limit,
        "description": level.description,
        "refused": None,
    }
