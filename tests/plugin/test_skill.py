import json
import re
import shlex

import pytest
import yaml

from langgraph_souvenir import SouvenirError
from langgraph_souvenir.cli import main
from langgraph_souvenir.skill import install_skill


def test_it_is_in_the_agent_skills_format(tmp_path):
    path = install_skill(tmp_path / "skills")
    head = yaml.safe_load(path.read_text().split("---\n")[1])
    assert path == tmp_path / "skills" / head["name"] / "SKILL.md"
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", head["name"])
    assert 0 < len(head["description"]) <= 1024


def test_every_command_that_it_teaches_works(tmp_path, folder, monkeypatch, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        printed = capsys.readouterr()
        assert not stop.value.code, (arguments, printed.err)
        return printed.out

    monkeypatch.setenv("SOUVENIR_STORE", str(folder))
    skill = install_skill(tmp_path).read_text()
    record_id = json.loads(run("add", "I speak Dutch.", "--user", "ann", "--json"))["id"]
    commands = re.findall(r"^souvenir (.+)$", skill, re.MULTILINE)
    assert len(commands) > 5
    for command in commands:
        run(*shlex.split(command.replace(" ID ", f" {record_id} ")))
    for named in re.findall(r"`souvenir (\w+)`", skill):
        run(named, "--help")
    assert "linter" in run("list", "--status", "quarantined", "--user", "ann")


def test_installing_again_keeps_an_edited_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = install_skill(None)
    assert path == install_skill(None) == tmp_path / ".claude/skills/souvenir/SKILL.md"
    for edit in ("mine", "mine again"):
        path.write_text(edit)
        assert install_skill(None).read_text().startswith("---")
    assert sorted(old.read_text() for old in path.parent.glob("*.bak")) == ["mine", "mine again"]


def test_a_bad_target_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SouvenirError, match="cannot be written to"):
        install_skill(tmp_path / "file")
