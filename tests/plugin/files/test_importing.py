import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import count

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from langgraph_souvenir import Memory
from langgraph_souvenir.files import export_file, import_file
from langgraph_souvenir.files.importing import store
from langgraph_souvenir.files.reading import read_file
from tests.support.basics import assistant, day, fake_key, files_holding, texts, user
from tests.support.files import lines
from tests.support.logs import CHATGPT, CLAUDE, CLAUDE_MEMORY, MEM0, SESSIONS
from tests.support.transcripts import TRANSCRIPTS

LOG = [
    user("I signed the lease yesterday.", timestamp="2022-03-03T10:00:00Z"),
    assistant("A big step to take."),
]
UNDATED = [user("Vegetarian"), assistant("Are you allergic to nuts?"), user("Yes"), assistant("Your diet?")]


@pytest.fixture
def load(memory, tmp_path):
    def load(content, name="log.json", encoding="utf-8", **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return import_file(memory, tmp_path / name, user_id="ann", **options)

    return load


@pytest.mark.parametrize(
    "content",
    [LOG, UNDATED, CHATGPT, CLAUDE, CLAUDE_MEMORY, SESSIONS, MEM0, "- I live in Lyon.\n- Tea at five."],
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


@pytest.mark.parametrize("agent", TRANSCRIPTS)
def test_a_transcript_is_remembered_in_its_projects_scope(memory, load, agent):
    imported = load(lines(TRANSCRIPTS[agent]), "session.jsonl")
    records = memory.records(user_id="ann", status=None)
    assert imported.scopes == ("shop",) and imported.skipped
    assert {record.scope for record in records} == {"shop"} and "tabs" not in " ".join(texts(records))
    assert texts(memory.records(user_id="ann", kind="procedural")) == ["Always use pnpm here."]
    assert memory.recall("pnpm", user_id="ann", scope="shop")
    assert not memory.recall("pnpm", user_id="ann", scope="blog")
    assert load(lines(TRANSCRIPTS[agent]), "copy.jsonl").episodes == 0


@pytest.mark.parametrize("content", [LOG, MEM0, TRANSCRIPTS["codex"], CLAUDE_MEMORY])
def test_a_named_scope_takes_everything(memory, load, content):
    assert load(content, scope="atlas").scopes == ("atlas",)
    assert {record.scope for record in memory.records(user_id="ann")} == {"atlas"}


def test_mem0_keeps_its_metadata_and_expiry(memory, folder, load):
    metadata = {"source": "crm", "trip": {"year": 2024}, "key": fake_key(), "none": None, "blob": "x" * 9000}
    more = {"categories": ["travel", "food"], "run_id": "r1", "expiration_date": "2099-01-31"}
    imported = load([{"memory": "Likes window seats", "metadata": metadata, **more}])
    [fact] = memory.records(user_id="ann", where={"source": "crm", "trip.year": 2024})
    assert (fact.metadata["categories"], fact.metadata["run_id"]) == ("travel, food", "r1")
    assert fact.expires_at.date() == date(2099, 2, 1) and sum(imported.skipped.values()) == 1
    assert "REDACTED" in fact.metadata["key"] and not files_holding(folder, fake_key())


def test_missing_pages_are_logged(load, caplog):
    imported = load({"count": 250, "next": "?page=2", "results": [{"memory": "Likes tea"}]})
    assert imported.facts == 1 and "1 of 250" in imported.warnings[0] and imported.warnings[0] in caplog.text


def test_the_fields_of_a_profile_are_facts_that_can_change_and_be_erased(memory, load):
    profile = "**Name:** Ines\n**Employer:** Globex\n\n## Leila\n**Employer:** Initech\n"
    assert load(profile, "USER.md").facts == 3 and load(profile, "USER.md").facts == 0
    memory.observe([user("I work at Hooli now.")], user_id="ann")
    name, *others = memory.records(user_id="ann", kind="semantic")
    assert name.text == "Name: Ines"
    assert sorted(texts(others)) == ["I work at Hooli now.", "Leila, Employer: Initech"]
    memory.forget([name.id], user_id="ann")
    load(profile, "USER.md")
    assert "Ines" not in " ".join(texts(memory.records(user_id="ann", status=None)))


class Flaky(DeterministicFakeEmbedding):
    """Calls `meanwhile` before each batch."""

    meanwhile: Callable = lambda: None

    def embed_documents(self, texts):
        self.meanwhile()
        return super().embed_documents(texts)


@pytest.mark.parametrize("kind", ["log", "mem0", "export"])
def test_an_interrupted_import_is_completed_without_doubles(tmp_path, clock, kind):
    key = "memory" if kind == "mem0" else "content"
    path = tmp_path / "log.json"
    path.write_text(json.dumps([{"role": "user", key: f"Ticket PAY-{n} is closed."} for n in range(220)]))
    embeddings, calls = Flaky(size=16), count()

    def fail_once():
        if next(calls) == 2:
            raise ConnectionError("The embedding service is down.")

    with Memory(tmp_path / "store", embeddings=embeddings, clock=clock) as memory:
        import_file(memory, path, user_id="bob")
        if kind == "export":
            export_file(memory, path, user_id="bob")
        whole = memory.records(user_id="bob", status=None)
        embeddings.meanwhile = fail_once
        with pytest.raises(Exception, match="is down"):
            import_file(memory, path, user_id="ann")
        assert 0 < len(memory.records(user_id="ann", status=None)) < len(whole)
        import_file(memory, path, user_id="ann")
        again = memory.records(user_id="ann", status=None)
        assert sorted((r.text, r.mentions) for r in again) == sorted((r.text, r.mentions) for r in whole)


def test_turns_go_on_between_the_batches_of_an_import(memory, tmp_path):
    (path := tmp_path / "log.json").write_text(json.dumps([user(f"Bug {n} is closed.") for n in range(120)]))
    sizes = []

    def take_turns(size):
        sizes.append(size)
        with ThreadPoolExecutor() as pool:
            for name in ("ann", "bob"):
                pool.submit(memory.remember, f"I own {len(sizes)} bowls.", user_id=name).result(timeout=60)

    store(memory, read_file(path, str), "ann", None, advance=take_turns)
    assert sizes == [50, 50, 20] and len(memory.records(user_id="bob", status=None)) == 3


def test_where_a_batch_ends_does_not_change_what_is_remembered(memory, load, monkeypatch):
    monkeypatch.setattr("langgraph_souvenir.files.importing._BATCH", 1)
    aside = [
        user("I am pregnant."),
        assistant("Congratulations on the pregnancy."),
        user("Don't remember that."),
    ]
    for _ in range(2):
        load([*UNDATED, *aside, assistant("Understood."), user("My kiln is electric.")])
    remembered = " ".join(texts(memory.records(user_id="ann", status=None)))
    assert "nuts?) Yes" in remembered and "kiln" in remembered and "pregnan" not in remembered
