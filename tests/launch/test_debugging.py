"""The page on debugging, followed as it is written."""

import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from support import EXAMPLES, ROOT

PAGE = (ROOT / "docs" / "debugging.md").read_text("utf-8")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
SHELL = 'python() { "$0" "$@"; }; gf() { python -m geofriends.launch.cli "$@"; }; '


def steps(block, prompt):
    """Each command of a block, with the output that the page shows for it."""
    return [each.partition("\n")[::2] for each in re.split(f"(?m)^{re.escape(prompt)}", block)[1:]]


def assert_alike(shown, printed):
    """The same words, and numbers that another processor's rounding could explain."""

    def parts(text):
        text = re.sub(r"(planning took|passed in) [\d.]+|(?m:\d\.\d\d( \(.*\))?$)", "TIME", text)
        text = re.sub(r" \([\d.%]+–[\d.%]+\)", "", text)  # a benchmark's intervals
        return NUMBER.sub("#", text).split(), [float(each) for each in NUMBER.findall(text)]

    (words, numbers), (printed_words, printed_numbers) = parts(shown), parts(printed)
    assert printed_words == words, printed
    assert printed_numbers == pytest.approx(numbers, rel=0.05), printed


def patched(text, diff):
    old, new = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != other) for other in "+-"
    )
    assert text.count(old) == 1
    return text.replace(old, new)


def test_the_page_shows_the_example_as_it_is():
    code = re.search("```python\n(.*?)```", PAGE, re.DOTALL)[1]
    assert (EXAMPLES / "hopper.py").read_text().endswith(code)


def test_it_leads_from_a_missed_diamond_to_a_fix_that_a_test_guards(gf, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setitem(os.environ, "PYTEST_ADDOPTS", "")
    monkeypatch.setitem(os.environ, "BROWSER", "true")
    agent = tmp_path / "hopper.py"
    (tmp_path / "hops.xml").symlink_to(EXAMPLES / "hops.xml")

    def run(command, status=0):
        words = ["bash", "-o", "pipefail", "-c", SHELL + command, sys.executable]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=90)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    for prose, kind, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if kind == "python":
            (tmp_path / re.search(r"Save\sit\sas\s`(.*?)`", prose)[1]).write_text(block)
        elif kind == "diff":
            agent.write_text(patched(agent.read_text(), block))
        elif kind == "console":
            for command, shown in steps(block, "$ "):
                if command.startswith("gf run viewer"):
                    viewer = gf.start(*shlex.split(command)[1:])
                    viewer.read_until("http://")
                    viewer.finish(signal.SIGINT)
                elif command.startswith("gf run"):
                    controller = gf.node(*shlex.split(command)[2:])
                elif command.startswith("gf bag play"):
                    player = gf.start(*shlex.split(command)[1:])
                else:
                    assert_alike(shown, run(command, status=int("differs" in shown)))
        else:
            assert kind == "pdb"
            for command, shown in steps(block, "(Pdb) "):
                print(command, file=controller.stdin, flush=True)
                if shown:
                    assert_alike(shown, controller.read_until("(Pdb) (").removeprefix("(Pdb) "))
            assert "Traceback" not in controller.finish()
            player.finish()
            assert player.returncode == 0

    assert (tmp_path / "miss.png").exists()
    agent.write_text((EXAMPLES / "hopper.py").read_text())
    assert "1 failed" in run(command, status=1)
