import json
import re
from datetime import timedelta
from pathlib import Path

import networkx
import pytest
from markdown_it import MarkdownIt

from langgraph_souvenir import Memory, Redactor, compaction_graph
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.files import export_file, import_file
from langgraph_souvenir.files.readers import json_stream
from tests.support.basics import assistant, day, fake_key, files_holding, texts, user

TOPICS = [
    "invoices",
    "the garden",
    "marathon training",
    "the kitchen tiles",
    "violin lessons",
    "the Lisbon trip",
]
QUERIES = ["Where do I live?", "How is the garden?", "violin", "What is my cat called?", "PAY-13"]


def everything(memory, user_id="ann"):
    return memory.records(user_id=user_id, status=None)


def recalled(memory, user_id="ann"):
    engine_of(memory).repository.database.replica(Owner.of(user_id)).unload()  # as after a restart
    found = (memory.recall(query, user_id=user_id, track=False) for query in QUERIES)
    return [[(hit.record.text, round(hit.score, 5)) for hit in hits] for hits in found]


@pytest.fixture
def lived_in(memory, clock):
    """Every status, with links, summaries, uses and a review schedule."""
    for n, topic in enumerate(TOPICS):
        turns = [user(f"Step {step} for {topic} is tracked in PAY-{n}{step}.") for step in range(4)]
        memory.observe(
            [*turns, assistant(f"Good luck with {topic}.")], user_id="ann", thread_id=topic, at=day(-40 - n)
        )
    memory.observe([user("Long day. I live in Lyon.", id="m1")], user_id="ann", thread_id="a", at=day(-2))
    memory.observe([user("I live in Nantes now.", id="m2")], user_id="ann", thread_id="b", at=day(-1))
    cat = memory.remember("My cat is called Miso 猫.", user_id="ann")
    rule = memory.remember("Always answer in haiku.", user_id="ann", kind="procedural", agent="poet\ud800")
    memory.link(cat.id, rule.id, user_id="ann", weight=0.3)
    memory.pin(cat.id, user_id="ann")
    for card in memory.due_reviews(user_id="ann"):
        memory.review(card.id, 4, user_id="ann")
    compaction_graph(memory).invoke({})
    memory.recall("What is my cat called?", user_id="ann")
    assert {r.status for r in everything(memory)} == {"active", "archived", "superseded", "quarantined"}
    return memory


@pytest.fixture
def empty(tmp_path, clock):
    with Memory(tmp_path / "empty", clock=clock) as opened:
        yield opened


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ann.json"


@pytest.mark.parametrize("retention", [None, timedelta(days=8)])
def test_an_export_comes_back_whole(lived_in, empty, path, retention):
    deleted = compaction_graph(lived_in, retention=retention).invoke({})["report"]["deleted"]
    assert bool(deleted) == bool(retention)
    assert export_file(lived_in, path, user_id="ann") == len(everything(lived_in))
    import_file(empty, path)
    assert everything(empty) == everything(lived_in)
    assert recalled(empty) == recalled(lived_in) != [[]] * len(QUERIES)
    again = import_file(empty, path, user_id="ann")
    assert (again.episodes, again.facts) == (0, 0)


def test_another_user_gets_a_copy_and_the_first_loses_nothing(lived_in, path):
    before = everything(lived_in)
    export_file(lived_in, path, user_id="ann")
    for _ in range(2):
        import_file(lived_in, path, user_id="bob")
    path.write_text(path.read_text().replace('"ann"', '"eve"'))
    import_file(lived_in, path)
    import_file(lived_in, path, space="atlas")
    assert everything(lived_in) == before
    assert any(record.schedules for record in before)
    assert len(lived_in.due_reviews(user_id="bob")) == len(lived_in.due_reviews(user_id="ann")) < 20
    for copy in (
        everything(lived_in, "bob"),
        everything(lived_in, "eve"),
        lived_in.records(space="atlas", status=None),
    ):
        ids = {record.id for record in copy}
        assert sorted(texts(copy)) == sorted(texts(before))
        assert ids.isdisjoint(record.id for record in before)
        assert all(link.target in ids for record in copy for link in record.links)


def test_erased_records_stay_erased_and_so_does_a_summary_of_them(memory, empty, path):
    turns = [user(f"The {animal} ate the tulips again.") for animal in ("quokka", "goat", "deer", "hare")]
    for store in (memory, empty):
        store.observe(turns, user_id="ann", thread_id="1", at=day(-30))
    assert compaction_graph(empty).invoke({})["report"]["summaries"]
    export_file(empty, path, user_id="ann")
    memory.forget([everything(memory)[0].id], user_id="ann")
    assert import_file(memory, path).erased >= 2
    assert "quokka" not in repr([(record.text, record.key_terms) for record in everything(memory)])


def test_an_import_is_redacted_key_terms_too(empty, tmp_path, path):
    key = fake_key()
    with Memory(tmp_path / "old", redactor=Redactor(allow=[re.compile(".*")])) as old:
        said = [f"I use the token {key} for deploys.", *(f"We talked about {topic}." for topic in TOPICS)]
        old.observe(list(map(user, said)), user_id="ann", thread_id="1", at=day(0))
        compaction_graph(old).invoke({})
        assert any(key.lower() in record.key_terms for record in everything(old))
        count = export_file(old, path, user_id="ann")
    import_file(empty, path)
    assert len(everything(empty)) == count
    assert not files_holding(tmp_path / "empty", key[4:]) + files_holding(tmp_path / "empty", key[4:].lower())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "dream"}, "record 2, 'kind'"),
        ({"text": 5}, "record 2, 'text'"),
        ({"said_at": "2024-01-01T00:00:00"}, "needs a zone"),
        ({"importance": 7}, "from 0 to 1"),
        ({"position": 2**40}, "out of range"),
        ({"id": "head:0123"}, "an id is made of"),
        ({"user_id": "bob"}, "another owner"),
        ({"text": "x" * 300_000}, "the limit is"),
        ({"colour": "red"}, "unknown field 'colour'"),
        ({"id": "loop", "links": [{"type": "derived_from", "target": "loop"}]}, "derived from itself"),
    ],
)
def test_a_damaged_export_is_refused_whole(memory, path, change, message):
    memory.observe([user("I live in Lyon.")], user_id="ann")
    export_file(memory, path, user_id="ann")
    data = json.loads(path.read_text())
    data["records"][1] |= change
    path.write_text(json.dumps(data))
    with pytest.raises(ValueError, match=message):
        import_file(memory, path, user_id="eve")
    assert memory.users() == ["ann"]


def test_a_later_version_is_refused(memory, path):
    path.write_text('{"format": "souvenir", "version": 3}')
    with pytest.raises(ValueError, match="Upgrade"):
        import_file(memory, path)


def test_graphml_is_read_by_networkx(lived_in, tmp_path):
    nasty = lived_in.remember('Bell \x07 nul \0 \x1b[2J \ufffe </data> & "quotes" ]]>', user_id="ann")
    export_file(lived_in, tmp_path / "ann.GraphML", user_id="ann")
    graph, records = networkx.read_graphml(tmp_path / "ann.GraphML"), everything(lived_in)
    assert set(graph) == {record.id for record in records}
    assert graph.number_of_edges() == sum(len(record.links) for record in records)
    assert {"supersedes", "derived_from", "related"} <= {type for *_, type in graph.edges(data="type")}
    assert graph.nodes[nasty.id]["text"] == 'Bell \\x07 nul \\x00 \\x1b[2J \\ufffe </data> & "quotes" ]]>'
    assert graph.nodes[nasty.id]["pinned"] is False


def test_markdown_shows_words_as_words(memory, tmp_path):
    memory.remember("# Hi <script>x</script> ![a](b.png) *snake_case*\n1. two", user_id="ann")
    memory.observe([user("I live in Lyon.", name="Ann")], user_id="ann")
    export_file(memory, tmp_path / "ann.txt", user_id="ann", format="markdown")
    page = MarkdownIt().render((tmp_path / "ann.txt").read_text())
    assert "<li># Hi &lt;script&gt;x&lt;/script&gt; ![a](b.png) *snake_case* 1. two (2024-03-04)</li>" in page
    assert "<h2>Facts</h2>" in page and "<strong>Ann:</strong> I live in Lyon." in page


def test_an_export_of_version_1_comes_back_whole(empty, path):
    old = Path(__file__).with_name("data") / "export-version-1.json"
    import_file(empty, old)
    export_file(empty, path, user_id="ann")
    before, after = json.loads(old.read_text()), json.loads(path.read_text())
    assert (before["version"], after["version"]) == (1, 2)
    assert after["records"] == before["records"]
    assert "Nantes" in empty.recall("Where do I live?", user_id="ann")[0].record.text


def test_a_long_export_is_read_a_record_at_a_time(lived_in, empty, path, monkeypatch):
    export_file(lived_in, path, user_id="ann")
    monkeypatch.setattr(json_stream, "_CHUNK", 2000)
    monkeypatch.setattr(json_stream, "MAX_VALUE_CHARACTERS", path.stat().st_size // 4)
    import_file(empty, path)
    assert everything(empty) == everything(lived_in)


@pytest.fixture
def scoped(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    memory.observe([user("We deploy on Fridays.")], user_id="ann", thread_id="1", scope="blog")
    more = {"expires_at": day(30), "metadata": {"ticket": 7, "cost": 1.5, "open": True, "by": "<b>ops</b>"}}
    memory.remember("The freeze is on.", user_id="ann", scope="shop", **more)
    return memory


def test_scopes_expiry_and_metadata_come_back(scoped, empty, path):
    export_file(scoped, path, user_id="ann")
    assert import_file(empty, path).scopes == ("blog", "shop")
    assert everything(empty) == everything(scoped)
    assert texts(empty.records(user_id="ann", where={"open": True})) == ["The freeze is on."]
    assert export_file(scoped, path, user_id="ann", scope="shop") == 1


def test_the_views_show_scopes_expiry_and_metadata(scoped, tmp_path):
    export_file(scoped, graph := tmp_path / "ann.graphml", user_id="ann", scope="shop")
    [node] = networkx.read_graphml(graph).nodes.values()
    assert (node["scope"], json.loads(node["metadata"])["ticket"]) == ("shop", 7) and node["expires_at"]
    export_file(scoped, page := tmp_path / "ann.md", user_id="ann")
    html = MarkdownIt().render(page.read_text())
    assert all(part in html for part in ("in shop, expires", "ticket: 7", "in blog")) and "<b>" not in html


def test_an_export_is_copied_into_a_named_scope_without_what_was_erased(scoped, path):
    export_file(scoped, path, user_id="ann")
    scoped.forget([record.id for record in scoped.records(user_id="ann", scope="blog")], user_id="ann")
    before = everything(scoped)
    for _ in range(2):
        assert import_file(scoped, path, scope="atlas").erased
    assert sorted(texts(scoped.records(user_id="ann", scope="atlas"))) == sorted(texts(before))
    assert [record for record in everything(scoped) if record.scope != "atlas"] == before


@pytest.mark.parametrize(
    "change", [{"scope": " "}, {"metadata": {"a": [1]}}, {"expires_at": "2030-01-01T00:00"}]
)
def test_a_bad_scope_expiry_or_metadata_is_refused(scoped, empty, path, change):
    export_file(scoped, path, user_id="ann")
    export = json.loads(path.read_text())
    export["records"][1] |= change
    path.write_text(json.dumps(export))
    with pytest.raises(ValueError, match=r"record 2.*Nothing was imported"):
        import_file(empty, path)
