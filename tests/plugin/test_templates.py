"""Each template, copied out and run as its README says."""

import json
import os
import subprocess
import sys

import pytest

from langgraph_souvenir.templates import copy_template, template_names
from tests.support.providers import Provider


def demo(name, folder, **variables):
    copy_template(name, folder)
    environment = {key: value for key, value in os.environ.items() if key != "MODEL"} | variables
    run = subprocess.run(
        [sys.executable, "agent.py"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (0, "") and not (folder / "memory").exists()
    return run.stdout


def test_each_template_is_whole(tmp_path):
    assert template_names() == ["assistant", "coder", "support", "team"]
    for name in template_names():
        files = {path.name for path in copy_template(name, tmp_path / "new" / name)}
        config = json.loads((tmp_path / "new" / name / "langgraph.json").read_text())
        assert {"agent.py", "README.md", ".gitignore"} <= files and config["graphs"][
            name
        ] == "./agent.py:graph"


def test_copying_overwrites_nothing_and_names_the_choices(tmp_path):
    (tmp_path / "agent.py").write_text("mine")
    for target in (tmp_path, tmp_path / "agent.py"):
        with pytest.raises(FileExistsError, match="Nothing was copied"):
            copy_template("coder", target)
    with pytest.raises(ValueError, match="assistant, coder"):
        copy_template("../core", tmp_path / "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_assistant_picks_a_project_up(tmp_path):
    answer = demo("assistant", tmp_path).splitlines()[-1]
    assert "[stand-in model]" in answer and "roof panels" in answer


def test_the_coder_keeps_decisions_and_does_not_repeat_a_failure(tmp_path):
    here, elsewhere = demo("coder", tmp_path).split("in another repository")
    assert "SQLite" not in elsewhere
    _, _, first, again, retry = here.split("in a new thread")
    assert "$ python build.py\n" in first and "$ python build.py\n" not in again and "It builds" in again
    assert "SQLite" in retry and "small functions" in retry


def test_the_team_builds_on_each_others_notes(tmp_path):
    _, for_bob = demo("team", tmp_path).split("bob:")
    answer, space = for_bob.split("In the space")
    assert (
        "comma" in answer and "finding by tester, for ann" in space and "decision by coder, for ann" in space
    )


def test_each_customer_gets_their_own_dashboard(tmp_path):
    *_, for_ann, _, for_bob = demo("support", tmp_path).splitlines()
    assert "Fleet" in for_ann and "Churn" not in for_ann and "Churn" in for_bob and "Fleet" not in for_bob


@pytest.mark.parametrize(
    ("name", "api"),
    [("assistant", "openai"), ("coder", "anthropic"), ("team", "openai"), ("support", "anthropic")],
)
def test_a_template_runs_with_a_provider(name, api, tmp_path):
    with Provider("From the provider.") as provider:
        addresses = dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{provider.url}/v1")
        addresses |= dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), provider.url)
        output = demo(
            name, tmp_path, MODEL=f"{api}:scripted", **addresses, **{f"{api.upper()}_API_KEY": "none"}
        )
    assert "From the provider." in output and "stand-in" not in output
    assert {request.api for request in provider.requests} == {api}
