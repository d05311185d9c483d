import json

from tests.support.files import lines
from tests.support.transcripts import CLAUDE_CODE

ANN = ("--user", "ann")


def test_an_import_names_its_scopes_and_what_it_skipped(souvenir, tmp_path):
    (tmp_path / "session.jsonl").write_text(lines(CLAUDE_CODE))
    report = souvenir("import", "session.jsonl", *ANN).out
    assert "Scopes: shop." in report and "lines of subagents (1)" in report
    again = souvenir("import", "session.jsonl", *ANN, "--json").json
    assert (again["episodes"], again["skipped"]["lines of subagents"]) == (0, 1)


def test_a_scope_is_imported_into_and_exported_alone(souvenir, tmp_path):
    page = {"count": 250, "next": "?page=2", "results": [{"memory": "Likes tea"}]}
    (tmp_path / "mem0.json").write_text(json.dumps(page))
    assert "Pages are missing" in souvenir("import", "mem0.json", *ANN, "--scope", "cafe").out
    souvenir("add", "I live in Lyon.", *ANN)
    assert len(souvenir("export", *ANN).json["records"]) == 2
    assert [r["text"] for r in souvenir("export", *ANN, "--scope", "cafe").json["records"]] == ["Likes tea"]
    assert "must not be blank" in souvenir("import", "mem0.json", *ANN, "--scope", " ").complaint


def test_rules_go_in_and_out_of_a_scope(souvenir, tmp_path):
    (tmp_path / "AGENTS.md").write_text("- Never push to main.\n")
    souvenir("rules", "import", "AGENTS.md", *ANN, "--scope", "shop")
    assert "push" in souvenir("rules", "export", *ANN, "--scope", "shop").out
    assert "push" not in souvenir("rules", "export", *ANN, "--scope", "blog").out
