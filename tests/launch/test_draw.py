"""`gf draw`, `gf levels` and the help."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer
from PIL import Image, ImageChops

from geofriends.launch.cli import app

from support import write_world

LOG = Path(__file__).parents[1] / "msgs" / "format_1.mcap"


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_level_is_drawn_in_the_games_colours_and_a_plan_over_it(gf, tmp_path):
    world = write_world(tmp_path / "w.xml", circle=(200, 720), obstacles=[(500, 200, 100, 40, "Green")])
    gf("draw", world, "-o", "level.png")
    gf("draw", world, "--planner", "rrt", "-o", "plan.png")
    level, plan = Image.open(tmp_path / "level.png"), Image.open(tmp_path / "plan.png")
    assert level.size == (1280, 800)
    colours = [level.getpixel(at) for at in ((200, 720), (1000, 720), (550, 220))]
    assert colours == [(0xF5, 0xCF, 0x1B), (0x8D, 0x3F, 0xD1), (0xF2, 0xD5, 0x44)]
    floor = 300, 700, 900, 740
    assert ImageChops.difference(level.crop(floor), plan.crop(floor)).getbbox()


def test_opu_scom_shows_its_cells_reduced_map_and_orders(gf, tmp_path):
    for layer in ("cells", "reduced map", "orders"):
        gf("draw", "rectangle", "--planner", "opu-scom", "--layer", layer, "-o", f"{layer}.svg")
    assert len({path.read_text() for path in tmp_path.glob("*.svg")}) == 3
    assert any("Catch" in text for text in texts(tmp_path / "orders.svg"))


def test_a_log_is_animated_and_drawn(gf, tmp_path):
    gf("draw", LOG, "-o", "run.gif", "--scale", 0.25)
    gf("draw", LOG, "-o", "run.svg")
    assert Image.open(tmp_path / "run.gif").n_frames > 25
    assert any("1 of 1 diamonds" in text for text in texts(tmp_path / "run.svg"))


def test_a_name_in_a_picture_stays_text(gf, tmp_path):
    gf("draw", write_world(tmp_path / "<script>&.xml", circle=(200, 720)), "-o", "level.svg")
    assert texts(tmp_path / "level.svg") == ["<script>&, level 1"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["circle", "-o", "a.gif"], "only a log can be animated"),
        (["circle", "-o", "a.bmp"], "must end in"),
        (["circle", "-o", "no/folder.png"], "No such file"),
        ([LOG, "--episode", 2, "-o", "a.png"], "no episode 2"),
        (["circle"], "either -o FILE or --list-layers"),
        (["circle", "--frame", 1, "-o", "a.png"], "--frame is for a log"),
        ([LOG, "--frame", 1, "-o", "a.gif"], "--frame draws a still picture"),
    ],
)
def test_a_bad_picture_is_refused(gf, words, cause):
    assert cause in gf.refusal("draw", *words)


def test_levels_lists_a_refused_level_among_the_rest(gf, tmp_path):
    path = Path(write_world(tmp_path / "w.xml", circle=(200, 720)))
    path.write_text(path.read_text().replace("</Levels>", "<Level2><SpecialPlatform/></Level2></Levels>"))
    good, refused = gf.json("levels", path)
    assert (good["characters"], good["diamonds"], good["refused"]) == (["circle"], 1, None)
    assert "special platform" in refused["refused"]
    assert "refused: it has a special platform" in gf("levels", path).stdout


def test_every_command_has_help():
    def walk(command):
        yield command
        for inner in getattr(command, "commands", {}).values():
            yield from walk(inner)

    commands = list(walk(typer.main.get_command(app)))
    assert len(commands) > 25
    assert [command.name for command in commands if not command.help] == []
