import json
import re
import subprocess
import sys

import pytest

from langgraph_souvenir import Memory
from tests.support.basics import day, files_holding, user

ANN = ("--user", "ann")


def write_log(path, *texts):
    path.write_text(json.dumps([user(text, timestamp=day(0).isoformat()) for text in texts]))
    return path


def test_help_imports_nothing_heavy():
    script = (
        "import sys\nfrom langgraph_souvenir.cli import main\n"
        "try: main(['--help'])\nexcept SystemExit: pass\n"
        "print({'chromadb', 'langgraph', 'langchain_core', 'numpy', 'presidio_analyzer'} & set(sys.modules))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "recall" in printed
    assert printed.endswith("set()\n")


def test_import_recall_compact(souvenir, tmp_path):
    log = write_log(
        tmp_path / "log.json",
        "We chose Postgres for the billing service.",
        "The nightly export fails with ERR_QUEUE_17.",
        "The office coffee machine is broken again.",
        "Our release train leaves every second Thursday.",
    )
    assert souvenir("import", log, *ANN, "--json").json["episodes"] == 4
    assert "nothing new" in souvenir("import", log, *ANN).out
    explained = souvenir("recall", "which", "database", "for", "billing?", *ANN, "--explain").out.split("\n")
    assert "2024-03-04" in explained[0] and "Postgres" in explained[0] and "= relevance" in explained[1]

    planned = souvenir("compact", "--dry-run", "--json").json
    assert souvenir("stats", "--json").json["summaries"] == 0
    assert souvenir("compact", *ANN, "--json").json["summaries"] == planned["summaries"] > 0
    assert "Nothing older than 7d" in souvenir("compact").out
    [best, *_] = souvenir("recall", "ERR_QUEUE_17", *ANN, "--json").json
    assert "ERR_QUEUE_17" in best["text"]
    assert best["score"] == pytest.approx(sum(best["parts"].values()))


def test_looking_is_not_a_use(souvenir):
    souvenir("add", "I live in Lyon.", *ANN)
    souvenir("recall", "Where do I live?", *ANN)
    assert souvenir("list", *ANN, "--json").json[0]["uses"] == 0
    souvenir("recall", "Where do I live?", *ANN, "--track")
    assert souvenir("list", *ANN, "--json").json[0]["uses"] == 1


def test_add_edit_pin_link_show(souvenir):
    home = souvenir("add", "I live in Lyon.", *ANN, "--at", "2024-01-02", "--json").json
    pet = souvenir("add", "-", *ANN, "--json", typed="My cat is called Miso.\n").json
    moved = souvenir("edit", home["id"][:8], "I live in Nantes.", *ANN, "--json").json
    assert souvenir("pin", pet["id"], *ANN, "--json").json["pinned"]
    assert not souvenir("pin", pet["id"], *ANN, "--undo", "--json").json["pinned"]
    assert souvenir("link", moved["id"], pet["id"], *ANN).code == 0

    shown = souvenir("show", home["id"], *ANN, "--json").json
    assert [version["text"] for version in shown["history"]] == ["I live in Lyon.", "I live in Nantes."]
    page = souvenir("show", moved["id"], *ANN).out
    assert all(part in page for part in ("related", "Miso", "History", "Lyon. (superseded)", "Trace"))
    assert "Lyon" not in souvenir("list", *ANN).out
    assert "Lyon" in souvenir("list", *ANN, "--status", "superseded").out
    assert "Lyon" in souvenir("recall", "Where do I live?", *ANN, "--as-of", "2024-02-01").out


def test_show_gives_the_evidence(souvenir, tmp_path):
    souvenir("import", write_log(tmp_path / "log.json", "Busy week here. I live in Lyon."), *ANN)
    [fact] = souvenir("list", *ANN, "--kind", "semantic", "--json").json
    [episode] = souvenir("show", fact["id"], *ANN, "--json").json["evidence"]
    assert episode["text"].startswith("Busy week")


def test_an_agents_rule_waits_for_approval(souvenir):
    rule = souvenir(
        "add", "Always run the linter.", *ANN, "--kind", "procedural", "--agent", "bot", "--json"
    ).json
    assert "linter" not in souvenir("rules", "export", *ANN).out
    assert souvenir("approve", rule["id"], *ANN, "--json").json["status"] == "active"
    assert "- Always run the linter." in souvenir("rules", "export", *ANN).out


def test_rules_go_in_and_out(souvenir, tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Rules\n\n- Never push to main.\n- Answer in French.\n")
    assert "2 rules" in souvenir("rules", "import", "AGENTS.md", "--space", "atlas").out
    souvenir("rules", "export", "out.md", "--space", "atlas")
    assert (tmp_path / "out.md").read_text() == (tmp_path / "AGENTS.md").read_text()


def test_users_and_spaces_are_apart(souvenir):
    mine = souvenir("add", "The user's note.", "--user", "team", "--json").json
    souvenir("add", "The space's note.", "--space", "team")
    assert souvenir("users", "--json").json == {"users": ["team"], "spaces": ["team"]}
    assert souvenir("stats", "--json").json["records"] == 2
    assert souvenir("stats", "--space", "team", "--json").json["records"] == 1
    assert "has no memory" in souvenir("forget", mine["id"], "--space", "team").complaint
    assert "no user 'tema'" in souvenir("list", "--user", "tema").err


def test_forget_erases_from_the_files(souvenir, folder):
    secret = souvenir("add", "I have a quokka called Zephyrine.", *ANN, "--json").json
    souvenir("add", "I live in Lyon.", *ANN)
    assert "has no memory" in souvenir("forget", secret["id"], "0000ffff", *ANN).complaint
    assert files_holding(folder, "Zephyrine")
    assert souvenir("forget", secret["id"][:8], *ANN, "--json").json == {"erased": 1}
    assert not files_holding(folder, "Zephyrine")
    assert "Lyon" in souvenir("list", *ANN).out


def test_forget_asks_before_erasing_a_whole_user(souvenir):
    souvenir("add", "I live in Lyon.", *ANN)
    souvenir("add", "I live in Oslo.", "--user", "bob")
    assert "--all" in souvenir("forget", *ANN).complaint
    for typed in ("", "n\n", "\n"):
        assert "Nothing was changed" in souvenir("forget", *ANN, "--all", typed=typed).complaint
    assert souvenir("users", "--json").json["users"] == ["ann", "bob"]
    assert "Erased 1 record." in souvenir("forget", *ANN, "--all", typed="y\n").out
    assert souvenir("users", "--json").json["users"] == ["bob"]
    assert souvenir("forget", "--user", "bob", "--all", "--yes", "--json").json == {"erased": 1}


def test_a_dry_run_lists_what_would_go_and_its_token_erases_just_that(souvenir, folder):
    with Memory(folder) as memory:
        memory.observe("I live in Lyon. The fence needs paint.", user_id="ann")
        [fact] = memory.records(user_id="ann", kind="semantic")
    listed = souvenir("forget", fact.id, *ANN, "--dry-run").out
    assert "I live in Lyon." in listed and "Nothing was erased" in listed
    preview = souvenir("forget", fact.id, *ANN, "--dry-run", "--json").json
    assert [edit["after"]["text"] for edit in preview["edited"]] == ["The fence needs paint."]
    assert "preview" in souvenir("forget", fact.id, *ANN, "--expect", "stale").complaint
    assert souvenir("forget", fact.id, *ANN, "--expect", preview["token"], "--json").json == {"erased": 1}


def test_forget_a_thread(souvenir, folder):
    with Memory(folder) as memory:
        memory.observe([user("The demo is on Friday.")], user_id="ann", thread_id="1")
        memory.observe([user("The launch slipped again.")], user_id="ann", thread_id="2")
    souvenir("forget", *ANN, "--thread", "1")
    assert {record["thread_id"] for record in souvenir("list", *ANN, "--json").json} == {"2"}


def test_export_and_import_elsewhere(souvenir, tmp_path):
    souvenir("add", "J'habite à Lyon.", *ANN)
    (tmp_path / "piped.json").write_text(souvenir("export", *ANN).out, encoding="utf-8")
    assert "1 new record" in souvenir("import", "piped.json", "--store", "other").out
    assert souvenir("list", *ANN, "--json", "--store", "other").json == souvenir("list", *ANN, "--json").json
    assert "no user" in souvenir("export", "bob.json", "--user", "bob").complaint
    assert "No such file" in souvenir("export", "missing/ann.md", *ANN).complaint


@pytest.mark.parametrize("terminal", [True, False])
def test_stored_text_is_harmless(souvenir, monkeypatch, terminal):
    nasty = "Note [bold red]x[/] [/oops] :smile: \x1b]0;title\x07 \x1b[2J \x9b1m \u202eabc \r\x00\x7f"
    who = ("--user", "\x1b[2J[/ann]")
    record = souvenir("add", nasty, *who, "--json").json
    if terminal:
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("COLUMNS", "300")
    looks = [("list",), ("show", record["id"]), ("recall", "note title"), ("pin", record["id"])]
    for command in [*looks, ("export",), ("list", "--json"), ("export", "--format", "md")]:
        out = souvenir(*command, *who).out
        assert "oops" in out
        assert not any(
            part in out for part in ("\x1b]", "\x1b[2J", "\x07", "\x9b", "\u202e", "\r", "\0", "\x7f")
        )
        assert command not in looks or "[bold red]x[/] [/oops] :smile: \\x1b]0;title" in out
    assert "\\x1b[2J[/ann]" in souvenir("users").out


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["recall", "hello"], 2, "--user ann"),
        (["import", "good.json"], 2, "--user ann"),
        (["add", "x", "--user", " "], 2, "blank"),
        (["add", " ", *ANN], 1, "empty"),
        (["recall", "hello", *ANN, "-k", "0"], 2, "-k"),
        (["recall", "hello", *ANN, "--as-of", "soon"], 2, "2024-03-05"),
        (["add", "x", *ANN, "--expires", "soon"], 2, "2024-03-05"),
        (["add", "x", *ANN, "--metadata", "crm"], 2, "source=crm"),
        (["list", *ANN, "--where", "priority:=high"], 2, "priority:=2"),
        (["compact", "--older-than", "old"], 2, "7d"),
        (["recall", "hello", *ANN], 1, "There is no store in"),
        (["compact"], 1, "There is no store in"),
        (["scan"], 1, "There is no store in"),
        (["scan", "--pattern", "("], 1, "not a regular expression"),
        (["import", "missing.json", *ANN], 1, "No such file"),
        (["import", "bad.json", *ANN], 1, "bad.json, line 2, column 10: not valid JSON"),
        (["import", "good.json", *ANN, "--store", "good.json/memory"], 1, "Choose a folder"),
        (["import", "good.json", *ANN, "--model", "nobody:nothing"], 1, "provider"),
        (["export", "out.csv", *ANN], 1, ".graphml"),
    ],
)
def test_a_mistake_gets_advice_and_creates_nothing(souvenir, tmp_path, folder, arguments, code, advice):
    write_log(tmp_path / "good.json", "I live in Lyon.")
    (tmp_path / "bad.json").write_text('[\n{"role": user}]')
    result = souvenir(*arguments)
    assert advice in result.complaint
    assert result.code == code
    assert not folder.exists()


def said(result):
    return [record["text"] for record in result.json]


def test_the_profile_puts_safety_first_and_follows_the_scope(souvenir):
    souvenir("add", "I live in Lyon.", *ANN)
    souvenir("add", "I am allergic to peanuts.", *ANN)
    note = souvenir("add", "The shop runs on Postgres.", *ANN, "--scope", "shop", "--json").json
    souvenir("pin", note["id"], *ANN)
    assert said(souvenir("profile", *ANN, "--json")) == ["I am allergic to peanuts.", "I live in Lyon."]
    assert "Postgres. (pinned, scope shop)" in souvenir("profile", *ANN, "--scope", "shop").out
    assert "no user 'bob'" in souvenir("profile", "--user", "bob").err


def test_scopes_stay_apart_in_every_command(souvenir):
    souvenir("add", "We use Postgres as our database.", *ANN, "--scope", "shop")
    souvenir("add", "We use SQLite as our database.", *ANN, "--scope", "blog")
    shop = (*ANN, "--scope", "shop", "--json")
    for command in (["recall", "Which database do we use?"], ["list"]):
        assert said(souvenir(*command, *shop)) == ["We use Postgres as our database."]
    assert souvenir("stats", *shop).json["records"] == 1
    assert souvenir("stats", *ANN, "--json").json["scopes"] == {"shop": 1, "blog": 1}
    assert len({card["record_id"] for card in souvenir("review", *shop).json}) == 1
    unscoped = souvenir("recall", "Which database do we use?", *ANN)
    assert not unscoped.out and "--scope can name: shop, blog" in unscoped.err


def test_metadata_filters_and_an_expired_memory_is_not_recalled(souvenir):
    labels = ("--metadata", "order=0042", "--metadata", "priority:=2")
    late = souvenir("add", "The parcel is late.", *ANN, *labels, "--expires", "30d", "--json").json
    souvenir("add", "The parcel went to Oslo.", *ANN, "--expires", "2020-01-01")
    assert late["metadata"] == {"order": "0042", "priority": 2}
    assert "order=0042, priority=2" in souvenir("show", late["id"], *ANN).out
    assert said(souvenir("recall", "Where is the parcel?", *ANN, "--json")) == ["The parcel is late."]
    assert "Oslo. (expired 2020-01-01)" in souvenir("list", *ANN).out
    assert said(souvenir("list", *ANN, "--where", "priority:=2", "--json")) == ["The parcel is late."]
    assert souvenir("recall", "parcel", *ANN, "--where", "order=7", "--json").json == []
    assert "priority:=2" in souvenir("list", *ANN, "--where", "priority=2").err


def test_a_rule_file_goes_into_a_scope_and_says_what_is_past_the_budget(souvenir, tmp_path):
    rules = [
        f"- Keep the handler of queue {n} under {n + 20} lines, with its tests beside it." for n in range(40)
    ]
    (tmp_path / "AGENTS.md").write_text("\n".join(rules))
    command = ["rules", "import", "AGENTS.md", *ANN, "--scope", "shop"]
    # In a process of its own, since pytest would catch the warning.
    told = subprocess.run(
        [sys.executable, "-m", "langgraph_souvenir.cli", *command], capture_output=True, text=True
    )
    assert "Read 40 rules" in told.stdout
    assert re.search(r"\d+ of the 40 rules in AGENTS.md do not fit", told.stderr)
    assert souvenir("rules", "export", *ANN, "--scope", "shop").out.count("handler") == 40
    assert "handler" not in souvenir("rules", "export", *ANN).out


def test_show_gives_what_was_said_later(souvenir, folder):
    with Memory(folder) as memory:
        [old, *_] = memory.observe("The offsite budget is 4,000 pounds.", user_id="ann", at=day(0))
        memory.observe("Finance raised the offsite budget to 5,500 pounds.", user_id="ann", at=day(7))
    assert "5,500" in souvenir("show", old.id, *ANN).out.partition("Said later")[2]
