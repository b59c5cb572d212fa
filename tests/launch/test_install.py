import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from support import ROOT


def test_a_built_wheel_plays_outside_the_checkout(gf, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "tests", "build", "*.egg-info"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    assert (site / "geofriends/nodes/viewer/page/index.html").is_file()

    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    where = [sys.executable, "-c", "import geofriends.sim; print(geofriends.sim.__file__)"]
    assert subprocess.check_output(where, env=environment, text=True).startswith(str(site))
    launch = gf.start(
        "launch", "circle", "--speed", "max", "--json", command=[site / "bin/gf"], env=environment
    )
    assert launch.result()["completed"]


def test_it_tells_its_version(gf):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert gf("--version").stdout == f"geofriends {version}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("gf ba", "bag"),
        ("gf bag verify --fol", "--follower"),
        ("gf launch re", "rectangle"),
        ("gf bench --planner o", "opu-scom"),
    ],
)
def test_the_shell_completes_a_word(gf, typed, offered):
    asked = {"_GF_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert gf(env=os.environ | asked).stdout.split() == [offered]
