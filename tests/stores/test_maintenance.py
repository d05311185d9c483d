"""Doctor, snapshots, backups, re-embedding and migrations."""

import gzip
import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import ChromaStore, Memory, StoreError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma import formats, migrations
from langgraph_souvenir.stores.chroma.folder import Ticket
from langgraph_souvenir.stores.chroma.heads import Head
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.maintenance import backup, doctor, reembed, reembed_store, restore, snapshot
from tests.stores.formats.make import HERE, ITEM, contents, fill
from tests.support.basics import files_holding, texts, user
from tests.support.servers import Server

OTHER = WordEmbeddings(48, "b")


class InterruptionError(Exception):
    pass


def interrupt(*_):
    raise InterruptionError


def open_(location, embeddings=None):
    return Memory(location, embeddings=embeddings or WordEmbeddings(), timeout=30)


def held(location, embeddings=None):
    with open_(location, embeddings) as memory:
        return contents(memory)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    fill(folder := tmp_path_factory.mktemp("original"))
    return folder, held(folder)


@pytest.fixture
def expected(original, folder):
    """Fills `folder`, and gives what it holds."""
    shutil.copytree(original[0], folder)
    return original[1]


@pytest.mark.parametrize("version", range(1, formats.FORMAT + 1))
def test_a_store_of_each_format_opens_whole(folder, version):
    restore(HERE / f"{version}.jsonl.gz", folder)
    with open_(folder) as memory:
        assert contents(memory) == json.loads((HERE / f"{version}.json").read_text())
        assert "Crate C-7 left the harbour." in texts(memory.recall("crate C-7 harbour", user_id="ann"))
        assert memory.observe([user("I breed quokkas.", id="erased")], user_id="bob", thread_id="3") == []
    with ChromaStore(folder, index={"embed": WordEmbeddings()}) as store:
        assert [item.value for item in store.search(("docs",), query="vu")] == [ITEM]
    assert doctor(folder) == []


@pytest.fixture
def older(folder, monkeypatch):
    """Makes `folder` a store of format 1, and gives what it holds."""
    with monkeypatch.context() as patch:
        patch.setattr(formats, "FORMAT", 1)
        restore(HERE / "1.jsonl.gz", folder)
    return json.loads((HERE / "1.json").read_text())


def test_an_older_folder_is_upgraded_in_place_and_leaves_no_copy(folder, older, monkeypatch, tmp_path):
    assert "older format" in doctor(folder)[0].problem
    with monkeypatch.context() as patch, pytest.raises(InterruptionError):
        patch.setitem(migrations.STEPS, 1, interrupt)
        open_(folder)
    with open_(folder) as memory:
        assert contents(memory) == older
        repository = engine_of(memory).repository
        assert texts(repository.standing(Owner.of("ann"))) == ["Always answer in French."]
        assert texts(repository.standing(Owner.of("bob"))) == ["I keep bees."]
        with repository.read(Owner.of(space="atlas")) as stored:
            assert texts(stored.outside_summaries()) == ["Never deploy on Fridays."]
        memory.forget_all(user_id="ann")
    assert list(tmp_path.iterdir()) == [folder]
    assert doctor(folder) == files_holding(folder, "harbour") == []


def test_an_older_store_is_not_upgraded_while_an_older_worker_may_use_it(folder, older, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(formats, "FORMAT", 1)
        waiting = Ticket(folder)
    with pytest.raises(StoreError, match="Stop every worker"):
        open_(folder)
    with Server(folder) as server:
        with pytest.raises(StoreError, match="Stop every worker"):
            open_(server.url)
        waiting.close()
        assert [problem.repaired for problem in doctor(server.url, repair=True)] == [True]
        assert held(server.url) == older


def test_serving_an_older_folder_that_nobody_uses_upgrades_it(folder, older):
    with Server(folder):
        assert held(folder) == older


def test_a_backup_moves_a_store_to_a_server_and_back(folder, expected, tmp_path):
    with open_(folder):
        count = backup(folder, tmp_path / "first.gz")
    assert (tmp_path / "first.gz").stat().st_mode & 0o077 == 0
    with Server(tmp_path / "served") as server:
        assert restore(tmp_path / "first.gz", server.url) == count
        assert reembed(server.url, OTHER) > 0
        assert doctor(server.url, embeddings=OTHER) == []
        backup(server.url, tmp_path / "second.gz")
    restore(tmp_path / "second.gz", tmp_path / "back")
    assert held(tmp_path / "back", OTHER) == expected
    with ChromaStore(tmp_path / "back", index={"embed": OTHER}) as store:
        assert [item.value for item in store.search(("docs",), query="vu")] == [ITEM]


def test_backup_and_restore_overwrite_nothing(folder, expected, tmp_path):
    backup(folder, archive := tmp_path / "memory.gz")
    with pytest.raises(StoreError, match="exists already"):
        backup(folder, archive)
    with pytest.raises(StoreError, match="already a store"):
        restore(archive, folder)
    assert held(folder) == expected


@pytest.mark.parametrize(
    "spoil",
    [
        lambda b: b[:-20],
        lambda b: b"",
        lambda b: gzip.compress(b"[1]\n"),
        bytes.upper,
        lambda b: b + gzip.compress(b'["souvenir-ledger", "x", {"body0": "' + b"a" * 2**22 + b'"}]\n'),
        lambda b: b + gzip.compress(b"[" * 100_000),
        lambda b: b + gzip.compress(b'["souvenir-records", "x", {}]\n'),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_is_written(folder, tmp_path, spoil):
    (archive := tmp_path / "memory.gz").write_bytes(spoil((HERE / "1.jsonl.gz").read_bytes()))
    with pytest.raises(StoreError, match="damaged"):
        restore(archive, folder)
    assert not folder.exists()


def test_a_store_that_is_half_restored_opens_only_once_it_is_whole(folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InterruptionError):
        patch.setattr(Row, "with_kept_vector", interrupt)
        restore(HERE / "1.jsonl.gz", folder)
    with pytest.raises(StoreError, match="partly restored"):
        open_(folder)
    restore(HERE / "1.jsonl.gz", folder)
    assert held(folder) == json.loads((HERE / "1.json").read_text())


@pytest.mark.parametrize(
    "job", [doctor, lambda at: backup(at, at.parent / "x"), lambda at: reembed(at, OTHER)]
)
def test_upkeep_creates_no_store(folder, job):
    with pytest.raises(StoreError, match="no store"):
        job(folder)
    assert not folder.exists()


def test_a_snapshot_is_consistent_while_the_folder_is_written_to(folder):
    stop, acknowledged = threading.Event(), []

    def write(memory):
        while not stop.wait(0.01):
            turn = [user(f"Crate C-{len(acknowledged)}-{n} left the harbour.") for n in range(30)]
            acknowledged.append(memory.observe(turn, user_id="ann"))

    with open_(folder) as memory:
        (writer := threading.Thread(target=write, args=[memory])).start()
        try:
            for _ in range(4):
                before = 30 * len(acknowledged)
                with snapshot(folder) as copy, open_(copy) as reader:
                    count = len(reader.records(user_id="ann"))
                assert count >= before and count % 30 == 0 and not copy.exists()
            assert writer.is_alive()
        finally:
            stop.set()
            writer.join()


def test_reembedding_keeps_every_record_and_gives_summaries_their_centroid(folder, expected):
    steps = []
    reembed(folder, OTHER, progress=lambda *step: steps.append(step))
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1]
    with pytest.raises(StoreError, match="words-b"):
        open_(folder)
    with open_(folder, OTHER) as memory:
        assert contents(memory) == expected
        database = engine_of(memory).repository.database
        assert len(database.connection.collections()) == 3
        summary = next(record for record in memory.records(user_id="ann") if record.level)
        [own] = database.table.get([summary.id], vectors=True)
        centroid = np.mean([row.vector for row in database.table.get(summary.sources, vectors=True)], axis=0)
        assert own.vector @ centroid / np.linalg.norm(centroid) > 0.999
        memory.forget_all(user_id="ann")
    assert files_holding(folder, "harbour") == []
    assert len(list(folder.glob("*/header.bin"))) == 3
    assert reembed(folder, OTHER) == 0


def test_reembedding_resumes_and_takes_in_what_was_written_meanwhile(folder, expected):
    with pytest.raises(InterruptionError):
        reembed(folder, OTHER, progress=interrupt)
    assert "unfinished" in doctor(folder)[0].problem
    with open_(folder) as memory:
        memory.remember("I play the oboe.", user_id="bob")
        everything = contents(memory)
    assert 0 < reembed(folder, OTHER) < len(expected) / 2
    assert held(folder, OTHER) == everything


def test_an_erasure_during_the_last_pass_of_a_reembedding_holds(folder, expected, monkeypatch):
    steps = reembed_store._Copy.steps

    def erasing_once_nothing_is_left(copy):
        done = list(steps(copy))
        if not any(written for _, written in done):
            memory.forget_all(user_id="ann")
        return done

    monkeypatch.setattr(reembed_store._Copy, "steps", erasing_once_nothing_is_left)
    with Server(folder) as server, open_(folder) as memory:
        with pytest.raises(StoreError, match="still writing"):
            reembed(folder, OTHER)
        monkeypatch.undo()
        reembed(folder, OTHER)
        with open_(server.url, OTHER) as converted:
            assert converted.records(user_id="ann", status=None) == []


def test_erasure_reaches_an_unfinished_reembedding(folder, expected):
    with pytest.raises(InterruptionError):
        reembed(folder, OTHER, progress=interrupt)
    with open_(folder) as memory:
        memory.forget_all(user_id="ann")
    assert files_holding(folder, "harbour") == []
    reembed(folder, OTHER)
    assert held(folder, OTHER) == [record for record in expected if record[0] == "bob"]


def test_the_doctor_reports_first_and_repairs_when_asked(folder, expected, monkeypatch):
    with open_(folder) as memory:
        table = engine_of(memory).repository.database.table
        summary = next(record for record in memory.records(user_id="ann") if record.level)
        secret = memory.remember("I breed wombats.", user_id="cy")
        with monkeypatch.context() as patch, pytest.raises(InterruptionError):
            patch.setattr(Table, "erase", interrupt)
            memory.forget([secret.id], user_id="cy")
        table.delete([summary.id, Head.id_of(Owner.of("bob").key)])
    for index in folder.glob("*/header.bin"):
        index.write_bytes(b"")
    before = {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".lock"}
    found = doctor(folder)
    assert all(path.read_bytes() == content for path, content in before.items())
    for word in ("vector index", "erasures", "directory", "summary is missing"):
        assert any(word in finding.problem and not finding.repaired for finding in found)
    assert doctor(folder, repair=True) == [replace(finding, repaired=True) for finding in found]
    assert doctor(folder) == files_holding(folder, "wombat") == []
    with open_(folder) as memory:
        assert texts(memory.recall("bees", user_id="bob")) == ["I keep bees."]
        assert {memory.get(source, user_id="ann").status for source in summary.sources} == {"active"}


def test_the_doctor_names_the_embedder_for_another_language(folder):
    with Memory(folder) as memory:
        memory.observe([user("Ma voiture est une Clio grise de 2018.")], user_id="ann")
    assert ["multilingual" in problem.remedy for problem in doctor(folder)] == [True]


def test_an_unreadable_record_costs_its_owner_nothing_else(folder):
    with open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        spoilt = memory.remember("I play the oboe.", user_id="ann")
        engine_of(memory).repository.database.table.update([Row(spoilt.id, {"body0": "{"})])
    with open_(folder) as memory:
        assert texts(memory.recall("bees", user_id="ann")) == ["I keep bees."]
    assert [spoilt.id in finding.problem for finding in doctor(folder)] == [True]


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_database_does_not_pass_for_a_new_store(folder, expected, lose):
    lose(folder / "chroma.sqlite3")
    for job in (open_, doctor):
        with pytest.raises(StoreError, match="lost its database"):
            job(folder)


def test_the_doctor_names_another_embedder_and_a_damaged_database(folder, expected):
    [finding] = doctor(folder, embeddings=OTHER)
    assert "words-a" in finding.problem and "words-b" in finding.problem
    database = folder / "chroma.sqlite3"
    database.write_bytes(database.read_bytes()[:40_000])
    [finding] = doctor(folder, repair=True)
    assert "restore" in finding.remedy and not finding.repaired
    with pytest.raises(StoreError, match="damaged"):
        open_(folder)
