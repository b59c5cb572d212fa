"""The server's guards, and its promise never to change a run."""

import http.client
import json
import signal
import socket
import time
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from geofriends.launch.graph.runs import local_graph, play
from geofriends.nodes.viewer.live import Live
from geofriends.nodes.viewer.server import Server

from .pages import PATIENT, PAUSED, VIEW, address
from support import messages


def status(url, path=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", path or parts.path, headers=headers)
    return connection.getresponse().status


def tab(url, **options):
    return connect(url.replace("http", "ws") + "socket", proxy=None, max_size=None, **options)


def answer(socket, command):
    socket.send(json.dumps(command))
    return next(value for batch in socket for kind, _, value in json.loads(batch) if kind == "Answer")


def test_only_its_own_page_can_drive_the_graph(gf):
    launch = gf.start("launch", "circle", "--without", "planner", *VIEW, PATIENT, PAUSED)
    url = address(launch)
    origin = f"http://{urlsplit(url).netloc}"
    assert status(url) == 200
    assert status(url, Origin="http://example.test") == 403
    assert status(url, Host="example.test") == 403
    assert status(url, "/") == 403
    assert status(url, urlsplit(url).path + "../server.py") == 404
    for where, asker in ((url, "http://example.test"), (f"{origin}/", origin)):
        with pytest.raises(InvalidStatus, match="403"):
            tab(where, origin=asker)
    with tab(url, origin=origin) as own:
        next(batch for batch in own if '"Level"' in batch)
        reset = {"type": "call", "id": 1, "made_at": time.time(), "node": "/simulator", "service": "reset"}
        assert "no command" in answer(own, ["reset"])["error"]
        assert answer(own, reset | {"node": "/viewer"})["error"]
        assert "no command" in answer(own, reset | {"arguments": {"seed": 10**30}})["error"]
        assert answer(own, reset)["error"] is None
        with pytest.raises(ConnectionClosedError):
            answer(own, reset | {"arguments": {"seed": "1" * 100_000}})
    assert gf.json("topic", "echo", "/level", "--once")[0]["episode"] == 2


def test_a_tab_that_reads_nothing_and_a_stopped_viewer_change_no_run(gf, tmp_path):
    launch = gf.start("launch", "circle", *VIEW, "--speed", "max", "--record", "run.mcap", PAUSED)
    with tab(address(launch), max_queue=1, close_timeout=0):
        gf.call("/simulator", "step", frames=500)
        launch.nodes()["/viewer"].suspend()
        gf.call("/simulator", "resume")
        launch.read_until("score")
        launch.finish(signal.SIGINT)
    alone = play(local_graph("circle", 1, {"circle": "rrt"}))
    assert messages(tmp_path / "run.mcap", "/result")[0]["frame"] == alone.frames


def test_no_hosts_name_is_looked_up(monkeypatch):
    for name in ("getfqdn", "gethostbyaddr"):
        monkeypatch.delattr(socket, name)
    server = Server(Live().serve, 0)
    assert status(server.url) == 200
    server.close()


def test_a_taken_port_and_a_missing_browser_get_useful_messages(gf, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: it is taken" in gf.refusal("run", "viewer", "-p", f"port:={port}")
    monkeypatch.setenv("BROWSER", "/bin/false")
    monkeypatch.setenv("PATH", "")
    gf.start("run", "viewer").read_until("found no browser; open that address yourself")
