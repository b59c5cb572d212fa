"""`gf topic`."""

import contextlib
import csv
import itertools
import logging
import math
import statistics
import sys
import time
from collections import deque
from collections.abc import Generator
from typing import Annotated, Any

import typer

from geofriends.launch.bench.cells import as_cells
from geofriends.launch.cli.options import DEFAULT_GRAPH, Graph, Json
from geofriends.launch.cli.output import as_json, as_yaml
from geofriends.msgs import wire
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.message import Custom
from geofriends.msgs.topics import TOPICS, TYPES, Topic, topic_name, typed_topic
from geofriends.msgs.wire import Packet

app = typer.Typer(name="topic", help="List, watch and publish topics.")

Name = Annotated[str, typer.Argument(metavar="TOPIC", help="As in /circle/status.")]
TypeName = Annotated[
    str | None, typer.Argument(metavar="[TYPE]", help="Needed only for a new name that no running node uses.")
]


@app.command("list")
def list_topics(
    show_types: Annotated[bool, typer.Option("--show-types", "-t", help="Show each topic's type.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Count publishers and subscribers.")
    ] = False,
    hidden: Annotated[
        bool,
        typer.Option("--include-hidden-topics", help="Also those of services and of tools."),
    ] = False,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """List the topics that running nodes use."""
    cards = Directory(graph).cards()
    # A tool may listen just in case, as the launcher does for the plans of agents that are not there.
    used = {name for card in cards for name in (*card.publishes, *(() if card.hidden else card.subscribes))}
    for name, kind in sorted(_in_use(graph).items()):
        if hidden or (name in used and kind not in ("Request", "Reply")):
            line = f"{name} [{kind}]" if show_types or verbose else name
            if verbose:
                publishers = sum(name in card.publishes for card in cards)
                line += f" publishers: {publishers}, subscribers: {sum(card.hears([name]) for card in cards)}"
            print(line)


@app.command()
def info(name: Name, graph: Graph = DEFAULT_GRAPH) -> None:
    """Show a topic's type, fields, publishers and subscribers."""
    topic, cards = _find(name, None, graph), Directory(graph).cards()
    print(f"Type: {topic.type.__name__}{' (latched)' if topic.latched else ''}")
    print("Fields:", ", ".join(field for field in topic.type.__struct_fields__ if field != "header"))
    publishers = [card.name for card in cards if topic.name in card.publishes]
    subscribers = [card.name for card in cards if card.hears([topic.name])]
    for role, names in (("Publisher", publishers), ("Subscription", subscribers)):
        print(f"{role} count: {len(names)}", *names, sep="\n  ")


@app.command("type")
def show_type(name: Name, graph: Graph = DEFAULT_GRAPH) -> None:
    """Print a topic's type, as `gf interface show` takes it."""
    print(_find(name, None, graph).type.__name__)


@app.command()
def echo(
    name: Name,
    kind: TypeName = None,
    once: Annotated[bool, typer.Option("--once", help="Print one message and end.")] = False,
    field: Annotated[str | None, typer.Option(help="Print only this, as in circle.x or caught.0.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print rows of CSV.")] = False,
    json: Json = False,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Print a topic's messages. If it falls behind it skips some, and says how many."""
    if as_csv and json:
        raise UserError("choose one of --csv and --json")
    topic = _find(name, kind, graph)
    fields = [each for each in topic.type.__struct_fields__ if each != "header"]
    if field and topic.type is not Custom and field.partition(".")[0] not in fields:
        raise unknown(f"field of {topic.type.__name__}", field.partition(".")[0], fields)
    writer, columns = csv.writer(sys.stdout, lineterminator="\n"), dict[str, None]()
    with contextlib.closing(_listen(topic, graph)) as packets:
        for packet in itertools.islice(filter(None, packets), 1 if once else None):
            value = _pick(wire.fields_of(packet.message), field)
            if as_csv:
                cells = as_cells(value, field or "")
                if not cells.keys() <= columns.keys():
                    columns |= dict.fromkeys(cells)
                    writer.writerow(columns)
                writer.writerow(cells.get(column, "") for column in columns)
            else:
                print(as_json(value) if json else f"{as_yaml(value, whole=once)}\n---")
            sys.stdout.flush()


@app.command()
def hz(
    name: Name,
    window: Annotated[int, typer.Option("--window", "-w", min=2, help="Messages to average over.")] = 1000,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Print a topic's rate every second, by its publishers' clocks."""
    times: deque[float] = deque(maxlen=window)
    joined, shown, fresh = time.time(), time.monotonic(), False
    with contextlib.closing(_listen(_find(name, None, graph), graph)) as packets:
        for packet in packets:
            if packet and (sent := packet.header.time_ns / 1e9 or time.time()) >= joined:
                times.append(sent)
                fresh = True
            if time.monotonic() - shown >= 1 and fresh and times[-1] > times[0]:
                gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
                print(f"average rate: {1 / statistics.fmean(gaps):.3f}")
                spread = f"min: {min(gaps):.4f}s max: {max(gaps):.4f}s"
                print(f"\t{spread} std dev: {statistics.pstdev(gaps):.5f}s window: {len(times)}", flush=True)
                shown, fresh = time.monotonic(), False


@app.command()
def pub(
    name: Name,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TYPE] VALUES", help="In YAML, as in '{move: jump}'.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", "-1", help="Publish one message and end.")] = False,
    times: Annotated[
        int | None, typer.Option("--times", "-t", min=1, help="Publish this many and end.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option("--rate", "-r", min=0.001, help="Messages a second.", show_default="1")
    ] = None,
    stdin: Annotated[
        bool, typer.Option("--stdin", help="Read the values from standard input, as a large message needs.")
    ] = False,
    graph: Graph = DEFAULT_GRAPH,
) -> None:
    """Publish a message, once a node subscribes. Leave out `episode` and `frame` to mean "now"."""
    from geofriends.launch.cli.publishing import publish, read_message

    if once and (times or rate):
        raise UserError(f"choose one of --once and {'--times' if times else '--rate'}")
    if rate and math.isnan(rate):
        raise UserError("--rate must be a number")
    kind, values = list(words or ()), None
    if not stdin:
        values = kind.pop() if kind else "{}"
    if stdin and (len(kind) > 1 or any(":" in word for word in kind)):
        raise UserError("give the values either with --stdin or as an argument")
    if len(kind) > 1:
        raise UserError("put the values in quotes, as in '{move: jump}'")
    topic = _find(name, kind[0] if kind else None, graph)
    publish(graph, topic, read_message(values, topic), rate or 1.0, 1 if once else times)


def _in_use(graph: str) -> dict[str, str]:
    cards = Directory(graph).cards()
    return {name: kind for card in cards for name, kind in (card.subscribes | card.publishes).items() if kind}


def _find(name: str, kind: str | None, graph: str) -> Topic[Any]:
    name = topic_name(name)
    known = {topic.name: topic.type.__name__ for topic in TOPICS.values()} | _in_use(graph)
    if kind is None and name not in known:
        raise UserError(f"{unknown('topic', name, known)} (For a new topic, give its type.)")
    if kind not in (None, "Custom", *TYPES):
        raise unknown("message type", str(kind), ["Custom", *TYPES])
    return typed_topic(name, TYPES.get(kind or known[name], Custom))


def _listen(topic: Topic[Any], graph: str) -> Generator[Packet | None, None, None]:
    """The topic's messages, and None at least once a second."""
    from geofriends.msgs.bus.bus import Bus

    with Bus(graph, "/_echo", subscribes=[topic], lossy=True) as bus:
        if not any(topic.name in peer.publishes for peer in bus.peers.values()):
            logging.getLogger("gf echo").info("waiting for a publisher of %s", topic.name)
        while True:
            received = bus.receive(1)
            yield received if isinstance(received, Packet) else None


def _pick(value: Any, field: str | None) -> Any:
    """A field that this message lacks, such as the signal of another follower, is null."""
    for part in field.split(".") if field else ():
        if isinstance(value, list | tuple):
            value = {str(index): each for index, each in enumerate(value)}
        value = value.get(part) if isinstance(value, dict) else None
    return value
