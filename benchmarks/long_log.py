"""Peak memory of recording, playing and verifying a log of ten game minutes, and one of an hour.

python benchmarks/long_log.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

GF = (sys.executable, "-m", "geofriends.launch.cli")
# The diamond is outside the arena, so the level lasts until its limit.
LEVEL = """<Levels><Level1><BallStartingPosition X="200" Y="720"/><TimeLimit value="{}"/>
<Collectibles><Collectible X="900" Y="720"/><Collectible X="3000" Y="0"/></Collectibles></Level1></Levels>"""


def peak_megabytes(*words: str) -> float:
    """Of the largest process among the command and its children."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*GF, *words], env=os.environ | {"GF_GRAPH": f"long-{os.getpid()}"}, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"gf {' '.join(words)} failed")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    for seconds in (600, 3600):
        with tempfile.TemporaryDirectory() as folder:
            world, log = Path(folder, "long.xml"), f"{folder}/long.mcap"
            world.write_text(LEVEL.format(seconds))
            record = peak_megabytes(
                "launch", "circle", "--world", str(world), "--speed", "max", "--record", log
            )
            play, verify = (
                peak_megabytes("bag", "play", log, "--rate", "max"),
                peak_megabytes("bag", "verify", log),
            )
            size = Path(log).stat().st_size / 1e6
            peaks = f"record {record:.0f}, play {play:.0f}, verify {verify:.0f}"
            print(f"{seconds} s, a log of {size:.0f} MB; peak MB: {peaks}")


if __name__ == "__main__":
    main()
