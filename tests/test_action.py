"""The action for GitHub, and the workflows that the manual shows."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import manual, oracles

ACTION = yaml.safe_load((manual.ROOT / "action.yml").read_text())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="CI installs actionlint only on x86-64")
def test_actionlint_accepts_the_action_and_its_uses(tmp_path):
    """actionlint reads only an action's inputs, so its steps are made a workflow too."""
    folder = tmp_path / ".github/workflows"
    folder.mkdir(parents=True), (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_text(yaml.safe_dump(ACTION))
    inputs = {name: each | {"type": "string"} for name, each in ACTION["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"all": job}})
    shown = [b for page in manual.PAGES for b in manual.blocks(page, "yaml") if "runs-on" in b]
    assert shown
    for number, text in enumerate([steps, *shown]):
        (folder / f"{number}.yml").write_text(re.sub(r"OWNER/softwarp@\w+", "./", text))
    done = subprocess.run([oracles.program("actionlint")], cwd=tmp_path, capture_output=True, text=True)  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_finding_fails_the_step_and_leaves_sarif(tmp_path):
    (step,) = (each for each in ACTION["runs"]["steps"] if each.get("id") == "check")
    variables = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "output"), "ARGUMENTS": "--only 'race, leak' examples/reverse.cu",
    }  # fmt: skip
    done = subprocess.run(["bash", "-ec", step["run"]], cwd=manual.ROOT, env=os.environ | variables)
    assert done.returncode == 1
    sarif = Path((tmp_path / "output").read_text().strip().removeprefix("sarif="))
    assert [each["ruleId"] for each in json.loads(sarif.read_text())["runs"][0]["results"]] == [
        "race"
    ]
