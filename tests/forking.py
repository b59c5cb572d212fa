"""Runs `gf` in forks of a process that has imported it, because importing takes longer than most commands.

A fork has its own folder, environment, outputs and exit status. The nodes that it starts are new processes.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile

LIBRARIES = ["matplotlib.figure", "rich.progress", "scipy.stats", "yaml"]  # that commands import as they run


class Forks:
    def __init__(self):
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._server = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs)

    def run(self, words, cwd, timeout):
        """Like `subprocess.run`, with no input and with both outputs captured as text."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            ours, theirs = socket.socketpair()
            with ours, ours.makefile() as replies:
                with theirs:
                    socket.send_fds(self._socket, [b"."], [theirs.fileno(), out.fileno(), err.fileno()])
                ours.settimeout(timeout)
                ours.sendall(json.dumps([words, str(cwd), dict(os.environ)]).encode() + b"\n")
                pid = int(replies.readline())
                try:
                    status = int(replies.readline())
                except BaseException:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                    raise
            out.seek(0)
            err.seek(0)
            return subprocess.CompletedProcess(words, status, out.read(), err.read())

    def close(self):
        self._socket.close()
        self._server.wait()


def serve():
    """Returns only in a fork, which is then set up for its command."""
    with socket.socket(fileno=os.dup(0)) as requests, open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            caller, out, err = descriptors
            with socket.socket(fileno=caller) as caller, caller.makefile() as lines:
                words, cwd, environment = json.loads(lines.readline())
                if not (pid := os.fork()):
                    os.dup2(out, 1)
                    os.dup2(err, 2)
                os.close(out)
                os.close(err)
                if not pid:
                    os.chdir(cwd)
                    os.environ.clear()
                    os.environ.update(environment)
                    sys.argv[:] = ["gf", *words]
                    return
                with contextlib.suppress(BrokenPipeError):  # the test has timed out
                    caller.sendall(b"%d\n" % pid)
                    caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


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


def leave():
    """The last step of an exit. Taking the imported modules apart would take longer than the command."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    status = 1
    atexit.register(leave)
    preload()
    serve()
    try:
        importlib.import_module("geofriends.launch.cli").main()
        status = 0
    except SystemExit as ending:
        status = 1 if isinstance(ending.code, str) else ending.code or 0
        raise
