"""One browser tab's WebSocket."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec
from websockets.sync.server import ServerConnection

from geofriends.nodes.viewer.entries import as_array, encode


class Tab:
    """`answer` may be called from any thread, and the rest only from the tab's own."""

    def __init__(self, connection: ServerConnection) -> None:
        self._connection = connection
        self._answers: deque[bytes] = deque()

    def receive(self, kind: Any, timeout: float | None = None) -> Any:
        """The next command, or None if the time is up or the command is malformed."""
        try:
            return msgspec.json.decode(self._connection.recv(timeout), type=kind)
        except TimeoutError:
            return None
        except (ValueError, RecursionError) as error:
            self.answer(0, error=f"that is no command: {error}")
            return None

    def answer(self, command: int, value: object = None, error: str | None = None) -> None:
        self._answers.append(encode("Answer", {"id": command, "value": value, "error": error}))

    def take_answers(self) -> list[bytes]:
        return [self._answers.popleft() for _ in range(len(self._answers))]

    def send(self, entries: Iterable[bytes]) -> None:
        if (batch := as_array(entries)) != b"[]":
            self._connection.send(batch, text=True)
