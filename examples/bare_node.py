"""A controller that uses only pyzmq and msgpack: it rolls to each diamond and jumps under it.

gf launch examples/bare_node.toml

docs/messages.md describes each step of the protocol.
"""

import fcntl
import json
import os
import secrets
import time
from pathlib import Path

import msgpack
import zmq

GRAPH = os.environ.get("GF_GRAPH", "default")
FOLDER = Path(os.environ.get("GF_RUNTIME_DIR") or f"/tmp/geofriends-{os.getuid()}")
MARK = secrets.token_hex(4)
ME = f"/circle/controller#{MARK}"


def choose(level: dict, state: dict) -> str:
    circle = state["circle"]
    left = [at for at, caught in zip(level["diamonds"], state["caught"], strict=True) if not caught]
    gap = min((x - circle["x"] for x, _ in left), key=abs)
    if abs(gap) < 25 and abs(circle["vx"]) < 30:
        return "jump"
    return "roll_right" if circle["vx"] < 0.7 * gap else "roll_left"


def main() -> None:
    context = zmq.Context()
    outlet, inbox = context.socket(zmq.XPUB), context.socket(zmq.SUB)
    outlet.setsockopt(zmq.XPUB_VERBOSE, 1)
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    outlet.bind(endpoint := f"ipc://{FOLDER}/{MARK}.reliable")
    for subscription in ("/level\0", "/state\0", f"~{ME}"):
        inbox.subscribe(subscription)

    # 1. Put up a card, and keep it locked for as long as we live.
    card = {"id": ME, "pid": os.getpid(), "reliable": endpoint, "lossy": endpoint}
    card |= {"publishes": {"/circle/action": "Action"}, "subscribes": {"/level": "Level", "/state": "State"}}
    file = (FOLDER / f"{GRAPH}.{MARK}.new").open("wb", buffering=0)
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(json.dumps(card).encode())
    Path(file.name).rename(FOLDER / f"{GRAPH}.{MARK}.json")

    # 2. Connect to every other node. Seeing our ~ subscription, each connects back.
    peers, listeners = {ME: card}, set()

    def connect_to_new_peers() -> None:
        for path in FOLDER.glob(f"{GRAPH}.*.json"):
            try:
                peer = json.loads(path.read_text())
            except FileNotFoundError:
                continue
            if peer["id"] not in peers:
                peers[peer["id"]] = peer
                inbox.connect(peer["reliable"])

    connect_to_new_peers()
    latest, answered, seq = {}, None, 0
    while True:
        ready, _, _ = zmq.select([outlet, inbox], [], [])
        if outlet in ready and (event := outlet.recv()).startswith(b"\1~"):
            listeners.add(event[2:].decode())
            connect_to_new_peers()
        if inbox in ready:
            topic, _, payload = inbox.recv().partition(b"\0")
            latest[topic] = msgpack.unpackb(payload)

        # 3. Answer each state once, and not before the simulator and any recorder can hear it.
        level, state = latest.get(b"/level"), latest.get(b"/state")
        if not (level and state) or state["over"] or state["episode"] != level["episode"]:
            continue
        needed = {state["header"]["sender"], *(peer for peer in peers if peer.startswith("/recorder#"))}
        if needed <= listeners and answered != (answered := (state["episode"], state["frame"])):
            seq += 1
            action = {"episode": state["episode"], "frame": state["frame"], "move": choose(level, state)}
            action["header"] = {"sender": ME, "seq": seq, "time_ns": time.time_ns()}
            outlet.send(b"/circle/action\0" + msgpack.packb(action))


if __name__ == "__main__":
    main()
