import re

import numpy as np

from langgraph_souvenir import ChromaStore, Memory, Redactor, compaction_graph
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from tests.support.basics import assistant, day, fake_key, files_holding, texts, user

KEY = fake_key()
BLIND = Redactor(allow=[re.compile(".*")])  # as if the detectors had been written after the store
FILLER = ["The build takes ten minutes.", "Staging runs on two machines.", "Releases leave on Thursdays."]


def traces(folder, secret):
    return [name for form in (secret, secret.lower()) for name in files_holding(folder, form)]


def test_scan_reports_and_fix_cleans_everything(souvenir, folder):
    with Memory(folder, redactor=BLIND) as memory, ChromaStore(folder, redact=False) as store:
        said = [f"I use the token {KEY} for deploys.", *FILLER]
        memory.observe(list(map(user, said)), user_id="ann", thread_id="1", at=day(0))
        memory.remember(f"The CI token is {KEY}", space="atlas")
        memory.remember("I live in Oslo.", user_id="bob")
        store.put(("settings",), "ci", {"note": f"token {KEY}", "retries": 3})
        assert compaction_graph(memory).invoke({})["report"]["summaries"]
        bobs = memory.records(user_id="bob")

    for result in (souvenir("scan"), souvenir("scan", "--json")):
        assert result.code == 3
        assert "GITHUB_TOKEN" in result.out and KEY[4:12] not in result.out + result.err
    assert {found["name"] for found in result.json["found"]} == {"ann", "atlas", "settings/ci"}
    assert traces(folder, KEY[4:])

    fixed = souvenir("scan", "--fix")
    assert fixed.code == 0 and KEY[4:12] not in fixed.out
    assert not traces(folder, KEY[4:])
    assert souvenir("scan").out == "No secret was found.\n"
    with Memory(folder) as memory, ChromaStore(folder) as store:
        assert store.get(("settings",), "ci").value == {"note": "token [REDACTED:GITHUB_TOKEN]", "retries": 3}
        assert memory.records(user_id="bob") == bobs
        assert "[REDACTED:GITHUB_TOKEN] for deploys" in texts(memory.recall("deploy token", user_id="ann"))[0]
        records = {record.id: record for record in memory.records(user_id="ann", status=None)}
        assert all(link.target in records for record in records.values() for link in record.links)
        engine = engine_of(memory)
        with engine.repository.read(Owner.of("ann")) as cache:
            vectors = cache.vectors(records)
        for record in records.values():
            made_of = [records[source] for source in record.sources] if record.level else [record]
            expected = np.mean(engine.embedder.documents(texts(made_of)), axis=0)
            assert vectors[record.id] @ expected / np.linalg.norm(expected) > 0.999


def test_a_password_goes_from_where_it_is_repeated_bare(souvenir, folder):
    with Memory(folder, redactor=BLIND) as memory:
        said = [user("My wifi password is Marmalade"), assistant("Got it, Marmalade, noted for the guests.")]
        memory.observe(said, user_id="ann", thread_id="1")
        memory.observe([user("I cooked marmalade on Sunday.")], user_id="ann", thread_id="2")
    assert souvenir("scan", "--fix", "--user", "ann").code == 0
    left = souvenir("export", "--user", "ann").out
    assert "Marmalade" not in left
    assert "noted for the guests" in left and "cooked marmalade" in left


def test_what_was_outdated_stays_so(souvenir, folder):
    with Memory(folder, redactor=BLIND) as memory:
        memory.observe([user(f"Use {KEY} to deploy. I live in Lyon. It rains.")], user_id="ann", at=day(0))
        memory.observe([user("I live in Nantes now.")], user_id="ann", at=day(1))
    souvenir("scan", "--fix")
    with Memory(folder) as memory:
        episode = memory.records(user_id="ann", kind="episodic", status=None)[0]
    assert text_at(episode) == "Use [REDACTED:GITHUB_TOKEN] to deploy. […] It rains."


def test_own_patterns_and_allowances(souvenir):
    souvenir("add", "My badge is EMP-20931.", "--user", "ann")
    assert souvenir("scan").code == 0
    assert souvenir("scan", "--pattern", r"EMP-\d+", "--allow", "EMP-20931").code == 0
    assert souvenir("scan", "--pattern", r"EMP-\d+", "--fix", "--json").json["found"]
    assert "20931" not in souvenir("export", "--user", "ann").out
