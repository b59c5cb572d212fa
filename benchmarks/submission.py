"""Runs submissions as the organisers do, in a bare Debian tree that has Mono, but no Python and no network.

sudo python benchmarks/submission.py KIT TREE Circle2014.xml Rectangle2014.xml Cooperative2017.xml

It needs debootstrap, iproute2, qemu-user and the other processor's libstdc++6-*-cross, and makes TREE if that
is missing. racer plays each level of the worlds once, in a new process and in real time. Then a planner with
a helper and weights plays a level. Last, a zip for the other kind of processor is started under qemu. There
rrt plays, and numba compiles one small function, because racer would take far too long.
"""

import argparse
import contextlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from geofriends.launch.entry.interpreter import NAME
from geofriends.launch.entry.protocol import PLATFORMS
from geofriends.launch.entry.rehearsal import RELEASE
from geofriends.sim import load_world

from entry_results import results

PACKAGES = "mono-xbuild mono-devel libgdiplus libgl1 libgl1-mesa-dri libopenal1 libxi6 unzip xvfb xauth"
NOBODY = 65534
PLANNER = """
from pathlib import Path
import numpy as np
import helper

class Mine:
    characters, data_files = ("circle",), ("weights.npy",)

    def act(self, observation):
        return helper.best(np.load(Path(__file__).with_name("weights.npy")))
"""
LEVEL = """<Levels><Level1><BallStartingPosition X="400" Y="720"/><SquareStartingPosition X="-200" Y="-200"/>
<Collectibles><Collectible X="900" Y="720"/></Collectibles><TimeLimit value="20"/></Level1></Levels>"""


def inside(tree: Path, script: str, as_root: bool = False) -> str:
    """Runs a shell script in the tree. Only root's has a network."""
    user = [] if as_root else [f"--userspec={NOBODY}:{NOBODY}"]
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$@"'
    if not as_root:
        enter = f"ip link set lo up && {enter}"  # the game's window wakes itself through a loopback socket
    command = ["unshare", "--mount", "--pid", "--fork", *([] if as_root else ["--net"]), "sh", "-c", enter]
    environment = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/tmp", "DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(
        [*command, tree, *user, tree, "sh", "-ec", script],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(f"`{script}` failed:\n{done.stdout[-2000:]}")
    return done.stdout


def make_tree(tree: Path) -> None:
    if not tree.exists():
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", tree], check=True)
        inside(tree, f"apt-get install -y --no-install-recommends {PACKAGES}", as_root=True)
    assert not list(tree.glob("usr/bin/python*"))


def make_zip(kit: str, target: Path, machine: str, *words: str) -> None:
    options = "--submission", target, "--overwrite", "--platform", PLATFORMS[machine]
    subprocess.run(
        [sys.executable, "-m", "geofriends.launch.cli", "entry", kit, *options, *words], check=True
    )


def build(tree: Path, kit: str) -> Path:
    """Extracts the tree's /entry.zip, puts the game in, and builds. Gives the game's folder."""
    shutil.rmtree(tree / "tmp/entry", ignore_errors=True)
    inside(tree, "unzip -q /entry.zip -d /tmp/entry")
    game = shutil.copytree(
        kit, tree / "tmp/entry" / RELEASE, ignore=shutil.ignore_patterns("Agents", "Results")
    )
    inside(tree, f"chown -R {NOBODY} /tmp/entry", as_root=True)
    began = time.monotonic()
    inside(tree, "cd /tmp/entry; xbuild")
    print(f"built in {time.monotonic() - began:.0f} s", flush=True)
    return game


@contextlib.contextmanager
def peak_memory():
    """Of the game and all the Python processes together, in MB."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(2):
            with contextlib.suppress(psutil.Error):
                ours = [each for each in psutil.Process().children(True) if each.name() in (NAME, "mono")]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in ours) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


def play(tree: Path, game: Path, world: Path) -> None:
    for old in [*game.glob("Levels/*"), *game.glob("Results/*")]:
        old.unlink()
    shutil.chown(shutil.copyfile(world, game / "Levels" / world.name), NOBODY)
    command = "xvfb-run -a mono ./GeometryFriends.exe -st 0 {} -a Agents/GeometryFriendsAgents.dll"
    with peak_memory() as peak:
        said = "".join(
            inside(tree, f"cd /tmp/entry/{RELEASE}; {command.format(n)}") for n in load_world(world).numbers
        )
    rows = results(game)
    lost = [row["Level Number"] for row in rows if row["Passed Level?"] != "1"]
    in_time, moves = np.array(re.findall(r"(\d+) of (\d+) moves were in time", said), int).sum(axis=0)
    print(
        f"{world.stem}: {len(rows) - len(lost)} of {len(rows)} completed (lost: {' '.join(lost) or 'none'}),",
        f"{sum(float(row['Elapsed Game Time (s)']) for row in rows):.0f} s,",
        f"ready within {max(map(float, re.findall(r'ready after (.*) s', said)))} s,",
        f"{in_time / moves:.1%} of moves in time, {peak[0]:.0f} MB, {said.count('compiling')} compilations",
        *re.findall(r"\n.*ERROR: geofriends.*", said),
        flush=True,
    )


def emulate(archive: Path, machine: str, folder: Path, libraries: str) -> None:
    """Starts the entry's process and its nodes, and has them answer a level's first frame."""
    subprocess.run(["unzip", "-q", archive, "-d", folder], check=True)
    python = folder / "geofriends/python/bin" / NAME
    real = python.rename(python.with_name("real"))
    # The nodes are started by the name of this script, so each of them is emulated too.
    python.write_text(f'#!/bin/sh\nexec qemu-{machine} -L {libraries} -0 {python} {real} "$@"\n')
    python.chmod(0o755)
    doubling = "import numba; print('numba doubles 21 to', numba.njit(lambda x: 2 * x)(21))"
    subprocess.run([python, "-c", doubling], check=True)
    entry = json.loads((folder / "geofriends/agent/submission.json").read_text())["entry"]
    setup = {"type": "setup", "run": 1, "circle": [400, 720, 0, 0, 40], "rectangle": None, "time_limit": 20}
    setup |= {"diamonds": [[900, 720]], "black": [], "yellow": [], "green": []}
    command = [python, "-P", "-m", "geofriends.launch.entry", "circle"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder / "geofriends/agent", text=True, **pipes) as process:
        print(json.dumps(entry), json.dumps(setup), sep="\n", file=process.stdin, flush=True)
        answer = next((line for line in process.stdout if line != "compiling\n"), "nothing")
    print(f"{PLATFORMS[machine]} under qemu answers: {answer.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit")
    parser.add_argument("tree", type=Path)
    parser.add_argument("worlds", nargs="*", type=Path)
    parser.add_argument("--only", choices=["racer", "mine", "qemu"])
    options = parser.parse_args()
    kit, tree, here = options.kit, options.tree.resolve(), platform.machine()
    make_tree(tree)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only in (None, "racer"):
            make_zip(kit, tree / "entry.zip", here, "--planner", "racer")
            game = build(tree, kit)
            for world in options.worlds:
                play(tree, game, world)
        if options.only in (None, "mine"):
            (folder / "mine.py").write_text(PLANNER)
            (folder / "helper.py").write_text("def best(weights):\n    return int(weights.argmax())\n")
            np.save(folder / "weights.npy", [0, 0, 1, 0, 0])
            (folder / "Mine.xml").write_text(LEVEL)
            make_zip(kit, tree / "entry.zip", here, "--planner", f"{folder / 'mine.py'}:Mine")
            play(tree, build(tree, kit), folder / "Mine.xml")
        if options.only in (None, "qemu"):
            (other,) = PLATFORMS.keys() - {here}
            make_zip(
                kit,
                folder / "other.zip",
                other,
                "--planner",
                "rrt",
                "--planner",
                "racer",
                "planner.timeout:=600",
            )
            emulate(folder / "other.zip", other, folder / "other", f"/usr/{other}-linux-gnu")


if __name__ == "__main__":
    if os.geteuid():
        sys.exit("chroot needs root")
    main()
