"""The tutorial, followed as it is written, with fewer levels, seeds and trees."""

import re
import shlex

from support import ROOT, needs_compiler

PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


@needs_compiler
def test_it_leads_from_a_new_planner_to_a_latex_table(gf, tmp_path):
    (tmp_path / "best_of.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        command, _, file = line.partition(" > ")
        if "--check" not in command:  # it takes long with this planner, and has tests of its own
            command = re.sub(r"--runs \d+", "--runs 2", re.sub(r"--levels \d+", "--levels 1", command))
            command = command.replace("tries:=1,2,4", "tries:=1,2").replace("tries:=4", "tries:=2")
            output = gf(*shlex.split(command)[1:]).stdout
    assert gf(*shlex.split(command)[1:]).stdout == output  # the last command can be run again
    assert file == "results.tex"
    assert output.count(r"\begin{tabular}") == 2
    assert "best-of" in output
    assert (tmp_path / "seconds.pdf").read_bytes().startswith(b"%PDF")
