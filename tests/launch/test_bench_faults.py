"""The machine's faults are not the agent's losses, and a results folder loses nothing."""

import json
import resource
import signal

import psutil
import pytest

from support import EXAMPLES, FAULTY, small_room

FLAT = EXAMPLES / "flat.xml"


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, signal.SIGINT, signal.SIGSEGV], ids=lambda number: number.name
)
def test_a_run_whose_worker_is_killed_from_outside_is_played_again(gf, tmp_path, number):
    bench = gf.start("bench", small_room(tmp_path, "circle"), "--runs", 5, "--jobs", 1, "--json")
    lines = [bench.read_until("{")]
    (worker,) = psutil.Process(bench.pid).children()
    worker.send_signal(number)
    output = bench.finish()
    lines += [line for line in output.splitlines() if line.startswith("{")]
    assert f"killed by {number.name}; playing it again" in output
    assert [json.loads(line)["completed"] for line in lines] == [True] * 5


@pytest.mark.parametrize(
    ("planner", "cause"), [("Killed", "SIGKILL, 3 times"), ("FillsDisk", "No space left")]
)
def test_a_fault_that_stays_stops_the_benchmark_and_stores_no_row(gf, tmp_path, planner, cause):
    done = gf("bench", FLAT, "--runs", 1, "--planner", f"{FAULTY}:{planner}", "--out", "out", status=1)
    assert cause in done.stderr.splitlines()[-1]
    assert len((tmp_path / "out/runs.csv").read_text().splitlines()) == 1


def test_a_full_disk_under_the_log_is_no_loss(gf):
    words = ["bench", FLAT, "--runs", 1, "--out", "out"]
    done = gf(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "File too large" in done.stderr
    assert gf.json(*words)[0]["completed"]


@pytest.mark.parametrize("name", ["settings.json", "chart.png", "runs.csv"])
def test_a_file_of_the_users_in_the_folder_is_left_alone(gf, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text('{"mine": 1}')
    assert name in gf.refusal("bench", FLAT, "--out", "out")
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {name: '{"mine": 1}'}


def test_rows_that_a_spreadsheet_saved_are_resumed_and_only_added_to(gf, tmp_path):
    words, path = ["bench", FLAT, "--out", "out", "--runs"], tmp_path / "out/runs.csv"
    first = sorted(gf.json(*words, 2), key=lambda row: row["seed"])
    clean = path.read_text()
    for saved in (
        clean.replace("\n", "\r"),
        "\ufeff" + clean.replace(",", ";").replace("True", "TRUE").replace("\n", "\r\n").rstrip(),
        clean.replace("\n", ",note\n").rstrip(),
    ):
        path.write_bytes(saved.encode())
        assert gf.json(*words, 3)[:2] == first
        assert path.read_bytes().startswith(saved.encode())
        assert len(path.read_bytes().splitlines()) == 4
    assert "resuming: 3 of 3" in gf(*words, 3).stderr
    for saved, cause in (
        (clean + "mean,12", "line 4"),
        (clean + "flat,1,circle,rrt,7 was odd", "line 4"),
        (clean.replace(",", ";").replace(".", ","), "decimal"),
    ):
        path.write_text(saved)
        assert cause in gf.refusal(*words, 3)
        assert path.read_text() == saved
