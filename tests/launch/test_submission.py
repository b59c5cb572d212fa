"""What goes into a submission. benchmarks/submission.py proves a whole one, which needs downloads."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import msgspec
import pytest

from geofriends.launch.entry import interpreter, submission
from geofriends.launch.entry.agents import choose_agents
from geofriends.launch.entry.packing import pack
from geofriends.launch.entry.protocol import PLATFORMS, Entry, Submission
from geofriends.msgs.errors import UserError
from geofriends.nodes.agents.plugin import Plugin

from support import KIT, needs_kit, write_world

MINE = """
from pathlib import Path
import helper
from geofriends.msgs.path import Path as Route
from geofriends.nodes.agents.rrt.planner import Rrt

class Mine(Rrt):
    name, data_files = "mine", ("data/*.txt",)
    table: str = ""
    tables: list[str] = []

    def plan(self, problem):
        import scipy
        assert Path(__file__).with_name("data").joinpath("weights.txt").read_text() == helper.WANTED
        return super().plan(problem)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    files = {
        "mine.py": MINE,
        "helper.py": "WANTED = '1'",
        "data/weights.txt": "1",
        "diary.txt": "",
        "old.py": "",
    }
    for name, text in files.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def packed(*planners, **overrides):
    return pack(Entry(choose_agents(planners, overrides)))


def test_it_takes_a_planners_files_and_libraries_and_nothing_else(project):
    packing = packed("mine.py:Mine")
    assert sorted(map(str, packing.own)) == ["data/weights.txt", "helper.py", "mine.py"]
    assert packing.libraries == {"scipy"}
    assert str(project.parent) not in json.dumps(msgspec.to_builtins(packing.entry))


def test_each_plug_in_is_scanned_once_even_if_two_share_a_name(project, monkeypatch):
    shutil.copytree(project, project.with_name("copy"))
    scanned, files = [], Plugin.files
    monkeypatch.setattr(Plugin, "files", lambda self: scanned.append(self.code.origin) or files(self))
    packed("mine.py:Mine+../copy/mine.py:Mine")
    assert sorted(scanned) == [project.with_name("copy") / "mine.py", project / "mine.py"]


def test_a_file_that_a_parameter_names_comes_along(project, tmp_path, monkeypatch):
    (table := tmp_path / "table.csv").touch()
    monkeypatch.chdir(tmp_path.parent)
    packing = packed(f"{project}/mine.py:Mine", **{"planner.table": str(table)})
    (value,) = {value for spec in packing.entry.agents["circle"] for value in spec.parameters.values()} - {
        "mine"
    }
    assert packing.own[Path(value)] == table


def test_code_that_names_its_own_folder_in_full_is_refused(project):
    (project / "helper.py").write_text(f"WEIGHTS = '{project}/data/weights.txt'")
    with pytest.raises(UserError, match=r"helper\.py names .*weights\.txt"):
        packed("mine.py:Mine")


@pytest.mark.parametrize(("planners", "compiles"), [(["rrt"], False), (["rrt+racer"], True), ([], True)])
def test_numba_comes_only_with_what_may_use_it(planners, compiles):
    assert ("numba" in packed(*planners).libraries) == compiles


def wheel(folder, name, tag):
    with zipfile.ZipFile(folder / f"{name}-1-{tag}.whl", "w") as archive:
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(
            f"{name}-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr(f"{name}-1.dist-info/RECORD", "")
        archive.writestr(f"{name}/__init__.py", "")
        archive.writestr(f"{name}/tests/test_it.py", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_are_for_the_other_machine(tmp_path, encoding):
    wheel(tmp_path, "plain", "py3-none-any")
    wheel(tmp_path, "intel", "py3-none-manylinux2014_x86_64")
    lines = (
        "--no-index",
        "--find-links .",
        "geofriends==0.1.0",
        "plain",
        "intel",
        "lost; sys_platform == 'darwin'",
    )
    (wanted := tmp_path / "wanted.txt").write_text("\r\n".join(lines), encoding)
    pins = tmp_path / "pins.txt"
    with pytest.raises(UserError, match=r"^[^\n]*linux-aarch64: [^\n]*intel[^\n]*no wheels[^\n]*$"):
        interpreter.resolve([], wanted, "linux-aarch64", pins)
    assert interpreter.resolve([], wanted, "linux-64", pins) == ["intel==1", "plain==1"]
    files = dict(interpreter.fetch_libraries(tmp_path / "site", pins, wanted, "linux-64"))
    assert {str(place) for place in files if place.suffix == ".py"} == {
        "intel/__init__.py",
        "plain/__init__.py",
    }
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in files.values())


def test_the_nodes_need_no_more_than_a_submission_has(project, tmp_path):
    """With this machine's Python and libraries in the place of those that would be fetched."""
    (project / "mine.py").write_text(MINE.replace("import scipy", ""))
    packing, site, folder = packed("mine.py:Mine"), tmp_path / "site", tmp_path / "agent"
    for root, files in ((site, submission._geofriends()), (folder, packing.own.items())):
        for place, source in files:
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).write_text(source if isinstance(source, str) else source.read_text())
    for library in map(distribution, {*submission._NODES_NEED, "cffi", "pycparser"}):
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            (site / top).symlink_to(library.locate_file(top))
    shutil.rmtree(project)
    (folder / Submission.FILE).write_bytes(msgspec.json.encode(Submission(packing.entry, "linux-64", False)))
    command = sys.executable, "-SP", "-c"
    imports = "import geofriends.launch.entry.__main__, geofriends.launch.graph.child"
    done = subprocess.run(
        [*command, f"{imports}; from geofriends.launch.entry.prepare import main; main()"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.count("ready to play") == 3, done.stdout + done.stderr


@needs_kit
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--platform", "linux-64"], "no effect without --submission"),
        (["--rehearse", "mine.py"], "not a whole zip"),
        (["--rehearse", "x.zip", "--planner", "rrt"], "plays a zip as it is"),
        (["--submission", "mine.py"], "exists"),
        (["--submission", "x.zip", "--requirements", "none.txt"], "No such file"),
    ],
)
def test_refusals(gf, tmp_path, words, cause):
    (tmp_path / "mine.py").touch()
    assert cause in gf.refusal("entry", KIT, *words)
    assert not list(tmp_path.glob("*.zip"))


@needs_kit
def test_a_submission_wins_its_rehearsal(gf, project, tmp_path):
    (project / "mine.py").write_text(MINE.replace("import scipy", ""))
    here = PLATFORMS[platform.machine()]
    gf("entry", KIT, "--planner", project / "mine.py:Mine", "--submission", "entry.zip", "--platform", here)
    shutil.rmtree(project / "data")
    world = write_world(tmp_path / "w.xml", circle=(800, 720))
    headings, row = gf("entry", KIT, "--rehearse", "entry.zip", "--world", world).stdout.splitlines()
    assert row[headings.index("Passed Level?")] == "1"


def test_lists_and_folders_in_parameters_come_along(project, tmp_path):
    (models := tmp_path / "models").mkdir()
    (models / "a.txt").touch()
    packing = packed("mine.py:Mine", **{"planner.table": str(models), "planner.tables": f"[{models}/a.txt]"})
    assert str(tmp_path) not in json.dumps(msgspec.to_builtins(packing.entry))
    assert models / "a.txt" in packing.own.values()


def test_a_shared_folder_keeps_its_place_beside_the_planners(project, tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common/util.py").write_text("import geofriends.sim.env  # not a tracer")
    top = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/../common')\nimport util"
    (project / "mine.py").write_text(top + MINE)
    packing = packed("mine.py:Mine")
    assert {"common/util.py", "project/mine.py"} <= set(map(str, packing.own))
    assert packing.libraries == {"scipy", "gymnasium"}
