"""The files that the manual tells its reader to save do what it says."""

import pytest

from support import EXAMPLES, ROOT


def block(page, language, containing):
    parts = (ROOT / "docs" / page).read_text("utf-8").split(f"```{language}\n")[1:]
    (found,) = (code for part in parts if containing in (code := part.split("```")[0]))
    return found


def test_the_planner_on_the_page_is_the_whole_example():
    example = (EXAMPLES / "nearest.py").read_text("utf-8")
    assert example.split('"""\n\n', 1)[1] == block("planners.md", "python", "class Nearest")


def test_the_launch_file_plays_its_level(gf, tmp_path):
    (tmp_path / "mine.toml").write_text(block("launch.md", "toml", "[[node]]"))
    result = gf.play("mine.toml")
    assert (result["level"], result["completed"]) == (2, True)


def test_the_level_can_be_won(gf, tmp_path):
    (tmp_path / "mine.xml").write_text(block("levels.md", "xml", "<Levels>"))
    assert gf.play("circle", "--world", "mine.xml")["completed"]


@pytest.mark.parametrize(("page", "name"), [("planners.md", "Rolls"), ("learning.md", "RollRight")])
def test_the_smallest_agents_roll_to_the_first_diamond(gf, tmp_path, page, name):
    (tmp_path / "mine.py").write_text(block(page, "python", f"class {name}"))
    assert gf.play("circle", "--planner", f"mine.py:{name}")["diamonds"] == 1
