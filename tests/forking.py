"""Runs `gf` in forks of a process that has imported it, because importing takes longer than most commands.

A fork has its own folder, environment, streams, signals and exit status. The nodes and workers that it
starts are new interpreters.
"""

import atexit
import contextlib
import gc
import importlib
import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

LIBRARIES = ["matplotlib.figure", "rich.progress", "scipy.stats", "yaml"]  # commands import these as they run
POLL = 0.005  # seconds


class Forks:
    def __init__(self):
        self.connection, theirs = multiprocessing.Pipe()
        self._environment = _environment()
        with theirs:
            self._server = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs.fileno())

    @property
    def fit(self):
        """Not if a test has set a variable, such as PYTHONPATH, that may be read before the fork."""
        return _environment() == self._environment

    def run(self, words, cwd, timeout):
        """Like `subprocess.run`, with an empty input and with both outputs captured as text."""
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
            fork = Fork(self, words, cwd, [file.fileno() for file in files])
            stack.callback(fork.kill)
            fork.wait(timeout)
            for file in files:
                file.seek(0)
            return subprocess.CompletedProcess(words, fork.returncode, files[1].read(), files[2].read())

    def close(self):
        self.connection.close()
        self._server.wait()


def _environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("GF_", "PYTEST_"))}


class Fork:
    """What the tests use of `subprocess.Popen`. `streams` are its three standard file descriptors."""

    def __init__(self, forks, words, cwd, streams):
        self._server, self._words, self.returncode = forks.connection, words, None
        self._server.send(("start", (words, cwd, dict(os.environ))))
        for stream in streams:
            send_handle(self._server, stream, None)
        self.pid = self._server.recv()

    def poll(self):
        if self.returncode is None:
            self._server.send(("poll", self.pid))
            self.returncode = self._server.recv()
        return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self._words, timeout)
            time.sleep(POLL)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def preload():
    from geofriends import launch
    from geofriends.launch.cli.commands import app

    own = [module.name for module in pkgutil.walk_packages(launch.__path__, "geofriends.launch.")]
    for name in own + LIBRARIES:
        if not name.endswith("__main__"):
            importlib.import_module(name)
    with contextlib.suppress(Exception):  # typer sets much up on its first command
        app(["launch", "no such launch"], standalone_mode=False)
    gc.freeze()


def serve(tests):
    """Returns only in a fork, which is then set up for its command."""
    while True:
        try:
            request, argument = tests.recv()
        except EOFError:
            sys.exit()
        if request == "poll":
            ended, status = os.waitpid(argument, os.WNOHANG)
            tests.send(os.waitstatus_to_exitcode(status) if ended else None)
            continue
        streams = [recv_handle(tests) for _ in range(3)]
        pid = os.fork()
        for number, stream in enumerate(streams):
            if not pid:
                os.dup2(stream, number)
            os.close(stream)
        if not pid:
            words, cwd, environment = argument
            sys.argv[:] = ["gf", *words]
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(environment)
            return
        tests.send(pid)


def leave():
    """The last step of an exit. Taking the imported modules apart would take longer than the command."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    status = 1
    atexit.register(leave)
    preload()
    with Connection(os.dup(0)) as connection:
        serve(connection)
    try:
        importlib.import_module("geofriends.launch.cli").main()
        status = 0
    except SystemExit as ending:
        status = 1 if isinstance(ending.code, str) else ending.code or 0
        raise
