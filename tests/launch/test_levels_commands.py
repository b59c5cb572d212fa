"""`gf generate` and `gf levels --check`."""

import itertools
import os
import pty
import signal

import pytest
from msgspec.structs import replace

from geofriends.launch.checks import attempts, solved_levels
from geofriends.launch.checks.attempts import Attempt, attempt
from geofriends.launch.checks.level import verdict
from geofriends.launch.cli.levels import MAX_LEVELS
from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.errors import FatalError
from geofriends.msgs.game import ROLES, Level, Obstacle
from geofriends.sim import load_world
from geofriends.sim.generator import generate
from geofriends.sim.levels.reading import MAX_FILE_BYTES
from geofriends.sim.levels.writing import world_xml
from geofriends.sim.official.reading import objections

from support import needs_compiler, write_world

pytestmark = needs_compiler

BLOCK = Obstacle(400, 40, 840, 720)  # a small room is quick to plan
EASY = Level(starts={"circle": (100, 720)}, diamonds=((220, 720),), obstacles=(BLOCK,), time_limit=86_400)
TOO_HIGH = replace(EASY, diamonds=((220, 720), (200, 100)))


def test_a_seed_gives_the_same_solved_levels_in_any_process_and_a_longer_world_begins_with_them(gf, tmp_path):
    gf("generate", "rectangle", "--levels", 2, "--seed", 5, "-o", "two.xml")
    first = world_xml([next(solved_levels.solved_levels("rectangle", 5))])
    assert (tmp_path / "two.xml").read_bytes().startswith(first.removesuffix(b"</Levels>\n"))
    assert load_world(tmp_path / "two.xml").numbers == [1, 2]
    assert play(local_graph(str(tmp_path / "two.xml"), 2, {"rectangle": "racer"})).completed


@pytest.mark.parametrize("role", ROLES)
def test_seeds_share_no_level_with_each_other_or_the_benchmark_and_the_most_fit_a_file(role, monkeypatch):
    monkeypatch.setattr(solved_levels, "is_fit", lambda level: True)
    worlds = [itertools.islice(solved_levels.solved_levels(role, seed), 15) for seed in (0, 1)]
    levels = [*itertools.chain(*worlds), *(generate(role, seed) for seed in range(15))]
    assert len({(level.obstacles, level.diamonds) for level in levels}) == 45
    assert len(world_xml(levels)) / 45 * MAX_LEVELS < MAX_FILE_BYTES / 2


def test_a_level_that_racer_loses_is_passed_over_but_not_for_ever(monkeypatch):
    candidates = iter([TOO_HIGH, EASY, TOO_HIGH, TOO_HIGH])
    monkeypatch.setattr(solved_levels, "generate", lambda role, seed: next(candidates))
    monkeypatch.setattr(solved_levels, "_MOST_REJECTIONS", 2)
    levels = solved_levels.solved_levels("circle", 0)
    assert next(levels) == EASY
    with pytest.raises(FatalError, match="none of 2 levels"):
        next(levels)


def test_a_level_for_both_must_need_both():
    level = replace(EASY, starts={"circle": (100, 720), "rectangle": (240, 710)}, diamonds=((100, 480),))
    assert not solved_levels.is_fit(level)
    cage = Obstacle(300, 40, 16, 720, "green")
    assert solved_levels.is_fit(replace(level, diamonds=((100, 480), (365, 720)), obstacles=(BLOCK, cage)))


def test_a_bad_output_is_refused_before_the_work(gf, tmp_path):
    (tmp_path / "old.xml").write_text("old")
    causes = {"old.xml": "--overwrite", "no/new.xml": "no/new.xml: No such file", "circle": "end in .xml"}
    for name, cause in causes.items():
        assert cause in gf.refusal("generate", "both", "--levels", MAX_LEVELS, "-o", name)


def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_old_file(gf, tmp_path, monkeypatch):
    (old := tmp_path / "old.xml").write_text("old")
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    process = gf.start("generate", "circle", "--levels", 900, "-o", old, "--overwrite", stderr=terminal)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        seen = b""
        while b"/900" not in seen:
            seen += shown.read(4096)
        process.finish(signal.SIGINT)
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_the_check_names_each_bad_diamond_and_each_refused_level(gf, tmp_path):
    bad = replace(TOO_HIGH, diamonds=(*TOO_HIGH.diamonds, (600, -24), (1150, 700)))
    (tmp_path / "w.xml").write_bytes(world_xml([EASY, bad, replace(EASY, diamonds=())]))
    done = gf("levels", "w.xml", "--check", status=1)
    assert done.stdout.splitlines() == [
        "w, level 2: diamond 2 at (200, 100) is out of racer's reach: "
        "racer missed it in all 3 runs (in the best, it found no route)",
        "w, level 2: diamond 3 at (600, -24) is outside the arena",
        "w, level 2: diamond 4 at (1150, 700) is inside a block",
        "w, level 3: refused: it has no diamonds",
        "Checked 3 levels, and found faults in 2.",
    ]
    assert "no plan" not in done.stderr


def test_the_check_says_that_the_official_game_would_refuse_a_file_and_output_mends_it(gf, tmp_path):
    write_world(
        tmp_path / "w.xml", circle=(100, 720), diamonds=[(220, 720)], obstacles=[(400, 40, 838.7, 720)]
    )
    assert "w, level 1: the official game cannot load it" in gf("levels", "w.xml", "--check", status=1).stdout
    assert "--overwrite" in gf.refusal("levels", "w.xml", "-o", "w.xml")
    assert "rounded" in gf("levels", "w.xml", "-o", "w.xml", "--overwrite").stderr
    world = load_world(tmp_path / "w.xml")
    assert world.level(1).obstacles == (Obstacle(400, 40, 839, 720),) and not objections(world, 1)
    assert 'X="8195e-1"' in (tmp_path / "w.xml").read_text()  # in any locale


def test_a_world_with_a_refused_level_is_not_written_without_it(gf, tmp_path):
    (tmp_path / "w.xml").write_bytes(world_xml([EASY, replace(EASY, diamonds=())]))
    assert "level 2: it has no diamonds" in gf.refusal("levels", "w.xml", "-o", "out.xml")
    assert not (tmp_path / "out.xml").exists()


def test_a_sound_world_passes_the_check(gf, tmp_path):
    poking = replace(EASY, diamonds=((220, 780), (10, 720), (420, 720)))
    (tmp_path / "w.xml").write_bytes(world_xml([poking]))
    assert [(row["level"], row["faults"]) for row in gf.json("levels", "w.xml", "--check")] == [(1, [])]


@pytest.mark.parametrize(
    ("limit", "ending"), [(1, "the time limit ran out"), (99, "it caught nothing for 1 s")]
)
def test_an_attempt_says_why_it_stopped(tmp_path, monkeypatch, limit, ending):
    monkeypatch.setattr(attempts, "PATIENCE", 1)
    (file := tmp_path / "w.xml").write_bytes(
        world_xml([replace(EASY, diamonds=((360, 720),), time_limit=limit)])
    )
    assert attempt(str(file), load_world(file).level(1), {0}) == ({0}, ending)


def test_a_diamond_that_some_run_catches_is_named_only_if_no_other_explains_the_losses():
    def runs(*missed):
        return [Attempt(frozenset(each), "it found no route") for each in missed]

    assert verdict(runs({0, 1}, {1, 2}))[0] == {1}
    assert verdict(runs({0, 1}, {2})) == ({2}, "racer caught it, but in none of 2 runs with all the others")
