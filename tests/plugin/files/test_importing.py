import json
from datetime import date

import pytest

from langgraph_souvenir.files import export_file, import_file
from tests.support.basics import assistant, day, fake_key, files_holding, texts, user
from tests.support.logs import CHATGPT, CLAUDE, MEM0, SESSIONS

LOG = [
    user("I signed the lease yesterday.", timestamp="2022-03-03T10:00:00Z"),
    assistant("A big step to take."),
]


@pytest.fixture
def load(memory, tmp_path):
    def load(content, name="log.json", encoding="utf-8"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return import_file(memory, tmp_path / name, user_id="ann")

    return load


@pytest.mark.parametrize(
    "content", [LOG, CHATGPT, CLAUDE, SESSIONS, MEM0, "- I live in Lyon.\n- Tea at five."]
)
def test_importing_again_changes_nothing(memory, clock, load, content):
    suffix = ".md" if isinstance(content, str) else ".json"
    load(content, f"first{suffix}")
    before = memory.records(user_id="ann", status=None)
    clock.advance(days=1)
    again = load(content, f"Second{suffix.upper()}", "utf-16")
    assert before and memory.records(user_id="ann", status=None) == before
    assert (again.episodes, again.facts) == (0, 0)


@pytest.mark.parametrize("content", [LOG, MEM0])
def test_importing_again_revives_nothing(memory, load, content):
    load(content)
    memory.forget([record.id for record in memory.records(user_id="ann")], user_id="ann")
    load(content)
    assert memory.records(user_id="ann", status=None) == []


def test_original_dates_are_kept(memory, load):
    load(LOG)
    load(MEM0)
    lease, allergy = memory.records(user_id="ann", kind="semantic")
    assert (lease.said_at.date(), lease.occurred_at.date()) == (date(2022, 3, 3), date(2022, 3, 2))
    assert (allergy.said_at.date(), allergy.origin) == (date(2024, 3, 15), "inferred")


def test_a_longer_log_adds_only_its_end(load):
    load(LOG)
    assert load([*LOG, user("The movers come on Monday.")]).episodes == 1


def test_words_said_again_later_and_ids_used_again_are_all_kept(memory, load):
    run = "Went for a run by the river."
    load([user(run, at=day(0).isoformat()), user(run, at=day(1).isoformat())])
    load([user("The first draft is done.", id=1), user("The second needs figures.", id=1)])
    assert len(memory.records(user_id="ann", kind="episodic")) == 4


@pytest.mark.parametrize("kept", [12, 16, 34])
@pytest.mark.parametrize("total", [40, 45])
def test_a_cut_line_is_named_and_what_precedes_it_is_imported(memory, load, kept, total):
    whole = [json.dumps(user(f"Ticket PAY-{n} is closed.")) for n in range(1, total + 1)]
    cut = [*whole[:39], whole[39][:kept], *whole[40:]]
    with pytest.raises(
        ValueError, match=r"log.jsonl, line 40: .*cut short.* 39 messages before it were imported"
    ):
        load("\n".join(cut) + "\n", "log.jsonl")
    assert len(memory.records(user_id="ann", kind="episodic")) == 39
    assert load("\n".join(whole), "log.jsonl").episodes == total - 39


def test_tool_runs_are_read_in_both_providers_shapes(memory, load):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "shell", "arguments": '{"command": "make lint"}'},
    }
    use = {"type": "tool_use", "id": "2", "name": "shell", "input": {"command": "make docs"}}
    result = {
        "type": "tool_result",
        "tool_use_id": "2",
        "content": [{"type": "text", "text": "built 9 pages"}],
    }
    openai = [
        assistant(None, tool_calls=[call]),
        {"role": "tool", "tool_call_id": "1", "content": "no warnings"},
    ]
    load([*openai, assistant([use]), user([result])])
    lint, docs = memory.records(user_id="ann")
    assert lint.origin == docs.origin == "tool"
    assert "make lint" in lint.text and "make docs" in docs.text and "9 pages" in docs.text


def test_imports_are_redacted(memory, folder, load):
    load([user(f"Deploy with {fake_key()}")])
    load(f"- Deploy with {fake_key()}", "notes.md")
    load([{"memory": f"Deploys with {fake_key()}"}])
    assert sum("[REDACTED:" in text for text in texts(memory.records(user_id="ann"))) >= 3
    assert not files_holding(folder, fake_key())


def test_a_note_under_headings_gives_its_fact(memory, tmp_path):
    (notes := tmp_path / "me.md").write_text("# Me\n\n## Food\n\n- I am allergic to **peanuts**.\n")
    import_file(memory, notes, user_id="ann")
    assert [fact.text for fact in memory.records(user_id="ann", kind="semantic")] == [
        "I am allergic to peanuts."
    ]
    export_file(memory, notes, user_id="ann")
    with pytest.raises(ValueError, match="only for reading"):
        import_file(memory, notes, user_id="bob")
