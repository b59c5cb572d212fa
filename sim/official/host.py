"""The process in which the official game runs. Host.cs is its source."""

import atexit
import contextlib
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

from geofriends.msgs.allowance import Stopwatch
from geofriends.msgs.errors import describe_exit
from geofriends.sim.official.kit import GAME, INSTALL_MONO, GameError, compile_csharp

_GRACE = 1.0  # seconds to end by itself; less than a launch gives our own process
_PATIENCE = 20.0  # seconds for an answer, which takes milliseconds; waiting for a core does not count
_GLANCE = 250  # milliseconds between readings of the stopwatch


class Host:
    """It runs in a private copy of the kit, since the game writes scores and results beside itself."""

    def __init__(self, kit: Path) -> None:
        self.kit, self._folder = kit, Path(tempfile.mkdtemp(prefix="geofriends-official-"))
        self._sent: str | None = None
        try:
            self._process = self._start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        atexit.register(self.close)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def load(self, world: bytes, extra_seconds: float) -> list[bytes]:
        (self._folder / "Levels" / "world.xml").write_bytes(world)
        return self.ask("load", extra_seconds)

    def ask(self, command: str, extra_seconds: float = 0.0) -> list[bytes]:
        """The words of the answer. The command may have been sent already."""
        assert self._process.stdout
        self.send(command)
        answer = b""
        while not answer.endswith(b"\n"):
            self._await_output(_PATIENCE + extra_seconds)
            if not (more := os.read(self._process.stdout.fileno(), 1 << 16)):
                raise GameError(self._obituary())
            answer += more
        self._sent = None
        return answer.split()

    def send(self, command: str) -> None:
        """Lets the game work on a command until it is asked."""
        assert self._process.stdin
        if self._process.stdin.closed:
            raise GameError("the official game has already ended")
        if self._sent != command:
            if self._sent:
                self.ask(self._sent)
            self._sent = command
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(f"{command}\n".encode())
                self._process.stdin.flush()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._errors.closed:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=_GRACE)
        self._process.kill()
        self._process.wait()
        self._errors.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _await_output(self, patience: float) -> None:
        assert self._process.stdout
        output, stopwatch = select.poll(), None
        output.register(self._process.stdout, select.POLLIN)
        while not output.poll(_GLANCE):
            stopwatch = stopwatch or Stopwatch(self._process.pid)
            if stopwatch.read() > patience:
                self.close()
                raise GameError(f"the official game froze for {patience:.0f} s; run the command again")

    def _start(self) -> "subprocess.Popen[bytes]":
        for name in ("Agents", "Levels"):
            (self._folder / name).mkdir()
        for file in (self.kit / GAME, *self.kit.glob("*.dll"), *self.kit.glob("*.config")):
            shutil.copyfile(file, self._folder / file.name)
        (self._folder / "Content").symlink_to(self.kit / "Content")
        compile_csharp(self.kit, Path(__file__).with_name("Host.cs"), self._folder / "Host.exe")
        self._errors = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        # In a session of its own, it outlives our kill for long enough to remove its folder.
        return subprocess.Popen(
            ["mono", "Host.exe"],
            cwd=self._folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,
        )

    def _obituary(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        causes = [line.removeprefix("fault: ").strip() for line in self._errors if line.startswith("fault: ")]
        self.close()
        if not causes:
            return f"the official game {describe_exit(status)}; run the command again"
        cause = causes[-1].replace(str(self._folder), str(self.kit))
        return f"the official game failed ({cause}); check that the kit is whole, and {INSTALL_MONO}"
