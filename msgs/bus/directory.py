"""Discovery: each live node keeps a locked card in a folder that only its user can enter."""

import contextlib
import fcntl
import os
import re
import secrets
import stat
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from geofriends.msgs.errors import UserError
from geofriends.msgs.message import node_name

EVERYTHING = "*"  # as a subscription
_COMPILING = ".compiling"  # an empty file beside a card

_locks: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()
# A fork shares its parent's locks, and would keep a killed node's name taken.
os.register_at_fork(after_in_child=lambda: [file.close() for file in _locks])


class Card(Struct, kw_only=True):
    """Who a node is. `publishes` and `subscribes` map topics to type names, and `services` names to help."""

    id: str
    reliable: str  # endpoint for subscribers that must get everything
    lossy: str  # endpoint for those that may skip
    skips: bool = False  # which of the two it connects to
    pid: int = 0
    publishes: dict[str, str] = {}
    subscribes: dict[str, str] = {}
    services: dict[str, str] = {}

    @property
    def name(self) -> str:
        return node_name(self.id)

    @property
    def hidden(self) -> bool:
        """As in ROS, tools' names start with an underscore. Several may share one."""
        return self.name.startswith("/_")

    def hears(self, topics: Iterable[str]) -> bool:
        return any(topic in self.subscribes or EVERYTHING in self.subscribes for topic in topics)


class Directory:
    def __init__(self, graph: str) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", graph, re.ASCII):
            raise UserError(f"the graph's name {graph!r} must be 1 to 64 letters, digits, - or _")
        self.graph = graph
        # Not TMPDIR: it differs between terminals, and a socket's path ends at about 100 characters.
        self.root = Path(os.environ.get("GF_RUNTIME_DIR") or f"/tmp/geofriends-{os.getuid()}").absolute()
        self._episodes = self.root / f"{graph}.episodes"
        if len(bytes(self.root)) > 80:
            raise UserError(f"GF_RUNTIME_DIR is too long for a socket's path (80 bytes at most): {self.root}")
        try:
            self.root.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise UserError(f"{self.root}: {error.strerror}; set GF_RUNTIME_DIR to another folder") from None
        info = self.root.lstat()
        if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.getuid() or info.st_mode & 0o077:
            raise UserError(f"{self.root} must be your own folder, closed to others (chmod 700)")

    def cards(self) -> list[Card]:
        """The live nodes of this graph. What dead ones left behind is removed."""
        cards = (_read(path) for path in sorted(self.root.glob(f"{self.graph}.*.json")))
        return sorted(filter(None, cards), key=lambda card: card.id)

    def card(self, node_id: str) -> Card | None:
        return next((card for card in self.cards() if card.id == node_id), None)

    def compiling(self) -> set[str]:
        """The marks, as at the end of an id, of the nodes that are compiling."""
        return {path.suffixes[0][1:] for path in self.root.glob(f"{self.graph}.*{_COMPILING}")}

    def next_episode(self) -> int:
        """Episodes count on for as long as any node lives, so that none mistakes a new level for the last."""
        episode = int(self._episodes.read_text() or 0) + 1 if self._episodes.exists() else 1
        self._episodes.write_text(str(episode))
        return episode

    def forget_if_empty(self) -> None:
        if not self.cards():
            self._episodes.unlink(missing_ok=True)

    def check_free(self, name: str, own_id: str = "") -> None:
        for card in self.cards():
            if card.name == name and card.id != own_id and not card.hidden:
                raise UserError(
                    f"{name} is already running in the graph {self.graph!r} (process {card.pid}); "
                    "stop it, or choose another --graph"
                )


class Registration:
    """One node's card, to fill in and then publish. Its lock ends with the process, however that ends."""

    def __init__(self, directory: Directory, name: str) -> None:
        mark = secrets.token_hex(4)
        self._directory, self._path = directory, directory.root / f"{directory.graph}.{mark}.json"
        self.card = Card(
            id=f"{name}#{mark}",
            reliable=f"ipc://{directory.root}/{mark}.reliable",
            lossy=f"ipc://{directory.root}/{mark}.lossy",
            pid=os.getpid(),
        )
        self._file = self._path.with_suffix(".new").open("wb", buffering=0)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        _locks.add(self._file)

    def publish(self) -> None:
        self._directory.forget_if_empty()
        self._directory.check_free(self.card.name)
        self._file.write(msgspec.json.encode(self.card))
        self._path.with_suffix(".new").rename(self._path)
        self._directory.check_free(self.card.name, self.card.id)  # a twin may have started with us

    def set_compiling(self, compiling: bool) -> None:
        """Safe from any thread."""
        flag = self._path.with_suffix(_COMPILING)
        with contextlib.suppress(OSError):
            if compiling:
                flag.touch()
            else:
                flag.unlink()

    def withdraw(self) -> None:
        _remove(self._path)
        self._file.close()
        self._directory.forget_if_empty()


def _read(path: Path) -> Card | None:
    try:
        with path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return msgspec.json.decode(file.read(), type=Card)
        _remove(path)
    except (FileNotFoundError, msgspec.DecodeError):
        pass
    return None


def _remove(card: Path) -> None:
    mark = card.suffixes[0].removeprefix(".")
    sockets = card.with_name(f"{mark}.reliable"), card.with_name(f"{mark}.lossy")
    for path in (card, card.with_suffix(".new"), card.with_suffix(_COMPILING), *sockets):
        path.unlink(missing_ok=True)
