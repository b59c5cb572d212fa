"""`gf bag`."""

import contextlib
import csv
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import typer

from geofriends.launch.bench.cells import as_cells
from geofriends.launch.cli import verify
from geofriends.launch.cli.options import DEFAULT_GRAPH, Graph, Json, LogPath, Overwrite, pairs, parse_value
from geofriends.launch.cli.output import as_json, as_yaml, print_table
from geofriends.launch.cli.start import spin
from geofriends.launch.cli.words import SeveralWords
from geofriends.msgs import wire
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.files import check_free, replacing
from geofriends.msgs.game import Level, Result
from geofriends.msgs.graph import Crash, NodeInfo, NodeSpec
from geofriends.msgs.log import EXPORT_ENDING, PROFILE
from geofriends.msgs.topics import topic_name
from geofriends.nodes.runtime.reading import quoted

app = typer.Typer(name="bag", help="Record, inspect, play and verify message logs (MCAP).")

Topics = Annotated[list[str] | None, typer.Option("--topics", metavar="TOPIC...", help="Only these topics.")]


@app.command()
def record(
    topics: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="LOG", show_default="named by the time")
    ] = "",
    every: Annotated[bool, typer.Option("--all", "-a", help="Every topic, which is the default.")] = False,
    overwrite: Overwrite = False,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Record a graph until Ctrl-C. Only nodes that start after it can be verified."""
    topics = list(topics or ())
    if not output and topics and topics[0].endswith(".mcap"):
        output = topics.pop(0)
    if every and topics:
        raise UserError("choose one of --all and a list of topics")
    if overwrite and not output:
        raise UserError("--overwrite needs a file: give one with -o")
    only = [topic_name(name) for name in topics]
    parameters = {"log": output and quoted(output), "overwrite": overwrite, "topics": only}
    spin(NodeSpec("recorder", parameters=parameters), graph)


@app.command()
def info(path: LogPath, json: Json = False) -> None:
    """Summarise a log: its topics, levels, results, crashes, parameters and versions."""
    from geofriends.msgs.log.reader import Log
    from geofriends.msgs.log.timeline import timed

    log, counts, seconds = Log(path), Counter[str](), 0.0
    episodes: list[dict[str, Any]] = []
    crashes: list[dict[str, Any]] = []
    parameters: dict[str, Any] = {}
    for seconds, packet in timed(log):  # noqa: B007 (the last one is the length)
        counts[packet.topic] += 1
        match packet.message:
            case Level(episode=episode, world=world, number=number, seed=seed, game=game):
                episodes.append(
                    {"episode": episode, "world": world, "level": number, "seed": seed, "game": game}
                )
            case Result(completed=completed, diamonds=diamonds, seconds=taken) if episodes:
                episodes[-1] |= {"completed": completed, "diamonds": diamonds, "seconds": taken}
            case Crash() as crash:
                when = {"frame": crash.frame} if crash.frame else {}
                crashes.append({"node": crash.node, **when, "reason": crash.reason})
            case NodeInfo() as node:
                parameters[node.spec.name] = node.parameters
    facts = {
        "path": path,
        "format_version": int(log.metadata.get(PROFILE, {}).get("format_version", 0)) or None,
        "cut": log.cut,
        "bytes": log.path.stat().st_size,
        "messages": counts.total(),
        "seconds": seconds,
        "episodes": episodes,
        "crashes": crashes,
        "parameters": parameters,
        "versions": log.metadata.get("versions", {}),
    }
    topics = {
        name: {"type": log.topics[name].type.__name__, "count": n} for name, n in sorted(counts.items())
    }
    if json:
        print(as_json(facts | {"topics": topics}))
    else:
        print(as_yaml(facts))
        rows = ([name, *topic.values()] for name, topic in topics.items())
        print_table(["topic", "type", "messages"], rows)
    log.warn_if_cut()


@app.command(cls=SeveralWords)
def export(
    path: LogPath,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .jsonl, .json.mcap or .npz file; by default, print.",
        ),
    ] = None,
    form: Annotated[
        Literal["csv", "jsonl", "json.mcap", "npz"] | None,
        typer.Option("--format", help="By default the file's ending, else jsonl."),
    ] = None,
    topics: Topics = None,
    observation: Annotated[
        Literal["sensors", "egocentric", "pixels"] | None,
        typer.Option(help="What an .npz file shows of each step.", show_default="egocentric"),
    ] = None,
    frame_skip: Annotated[
        int | None, typer.Option(min=1, help="The frames in a step of an .npz file.", show_default="4")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a log as CSV, as JSON Lines, as MCAP for Foxglove and Lichtblick, or as a learner's arrays."""
    from geofriends.msgs.log.export import JsonExport
    from geofriends.msgs.log.reader import Log

    if overwrite and not output:
        raise UserError("--overwrite needs a file: give one with -o")
    log, only = Log(path), [topic_name(name) for name in topics or ()]

    def rows() -> Iterator[dict[str, Any]]:
        for packet in log:
            if not only or packet.topic in only:
                yield {"topic": packet.topic} | wire.fields_of(packet.message)

    if output and output.exists() and output.samefile(log.path):
        raise UserError(f"{output} is the log itself")
    chosen = _format(output, form)
    if output:
        check_free(output, overwrite)  # before a long log has been read
    if chosen == "npz":
        from geofriends.launch.cli.demos import write_demos
        from geofriends.sim.render.observation import FRAME_SKIP

        if only:
            raise UserError("--topics does not apply to an .npz file")
        with _opened(output, overwrite, binary=True) as file:
            write_demos(log, file, observation or "egocentric", frame_skip or FRAME_SKIP)
        log.warn_if_cut()
        return
    if observation or frame_skip:
        raise UserError("--observation and --frame-skip apply only to an .npz file")
    # The first pass finds the topics, and the schemas or the columns.
    if mcap := JsonExport(log, only) if chosen == "json.mcap" else None:
        columns = {}
    else:
        columns = dict.fromkeys(name for row in rows() for name in (as_cells(row) if chosen == "csv" else ()))
    for name in only:
        if name not in log.topics:
            raise unknown(f"topic in {path}", name, log.topics)
    with _opened(output, overwrite, binary=bool(mcap)) as file:
        if mcap:
            mcap.write(file)
        elif chosen == "csv":
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(map(as_cells, rows()))
        else:
            file.writelines(as_json(row) + "\n" for row in rows())
    log.warn_if_cut()


@app.command(cls=SeveralWords)
def play(
    path: LogPath,
    rate: Annotated[str, typer.Option("--rate", "-r", metavar="X|max", help="Game seconds a second.")] = "1",
    loop: Annotated[bool, typer.Option("--loop", "-l", help="Start again at the end.")] = False,
    topics: Topics = None,
    exclude: Annotated[
        list[str] | None, typer.Option("--exclude-topics", metavar="TOPIC...", help="All but these topics.")
    ] = None,
    remap: Annotated[
        list[str] | None, typer.Option("--remap", "-m", metavar="old:=new...", help="Rename topics.")
    ] = None,
    paused: Annotated[
        bool,
        typer.Option(
            "--start-paused", "-p", help="Wait for `gf service call /player/resume` or /player/step."
        ),
    ] = False,
    start_offset: Annotated[
        float, typer.Option(help="Game seconds to skip. The level and the plan are still delivered.")
    ] = 0.0,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Publish a log's messages again, to the nodes that are running."""
    only, left_out = ([topic_name(name) for name in names or ()] for names in (topics, exclude))
    if only and (idle := [name for name in left_out if name not in only]):
        raise UserError(f"--exclude-topics {idle[0]} has no effect, as --topics already leaves it out")
    parameters = {
        "log": quoted(path),
        "rate": parse_value(rate),
        "loop": loop,
        "topics": only,
        "exclude_topics": left_out,
        "paused": paused,
        "start_offset": start_offset,
    }
    spin(NodeSpec("player", parameters=parameters, remap=pairs(remap)), graph)


app.command(cls=SeveralWords)(verify.verify)


def _format(output: Path | None, form: str | None) -> str:
    ending = output.suffix.lower().removeprefix(".") if output else ""
    if output and output.name.lower().endswith(EXPORT_ENDING):
        ending = "json.mcap"
    if ending not in ("", "csv", "jsonl", "json.mcap", "npz"):
        raise UserError(f"{output}: the name must end in .csv, .jsonl, .json.mcap or .npz")
    if form in ("json.mcap", "npz") and not output:
        raise UserError(f"--format {form} needs a file: give one with -o")
    if form and ending and form != ending:
        raise UserError(f"{output} ends in .{ending}, but --format is {form}")
    return form or ending or "jsonl"


@contextlib.contextmanager
def _opened(output: Path | None, overwrite: bool, binary: bool) -> Iterator[IO[Any]]:
    if output is None:
        yield sys.stdout
        return
    check_free(output, overwrite)
    try:
        with (
            replacing(output) as draft,
            draft.open("wb") if binary else draft.open("w", encoding="utf-8", newline="") as file,
        ):
            yield file
    except BrokenPipeError:
        pass  # as after `| head`
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}") from None
