"""Kills, damaged indexes and full disks."""

import logging
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile

import chromadb
import numpy as np
import pytest

from benchmarks import crashes
from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import ChromaStore, Memory, StoreError
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma.internals import files, index_files, sql
from langgraph_souvenir.stores.chroma.table import Table, _kept, matching
from langgraph_souvenir.stores.maintenance import backup, doctor, snapshot
from tests.support.basics import files_holding, texts, user
from tests.support.servers import eventually, in_child

SECRET = "I breed quokkas."
FILES = ["header.bin", "data_level0.bin", "length.bin", "link_lists.bin", "index_metadata.pickle"]
DAMAGE = {
    "missing": lambda path: path.unlink(),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:50]),
    "corrupt": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
}


def open_(location):
    return Memory(location, embeddings=WordEmbeddings())


def crates(count, start=0):
    return [user(f"Crate C-{n} left the harbour.") for n in range(start, start + count)]


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(scope="module")
def flushed(tmp_path_factory):
    """Three collections, each with vectors in its index files and others only in Chroma's log."""
    folder = tmp_path_factory.mktemp("flushed")
    with open_(folder) as memory, ChromaStore(folder, index={"embed": WordEmbeddings()}) as store:
        memory.observe(crates(120), user_id="ann")
        for n in range(20):
            store.put(("docs",), str(n), {"text": f"Note N-{n}"})
            engine_of(memory).repository.database.metadata.put("note", n, str(n))
        memory.forget([memory.remember(SECRET, user_id="ann").id], user_id="ann")
    with open_(folder) as memory:
        memory.observe(crates(3, start=120), user_id="ann")
    return folder


def check_whole(folder):
    with open_(folder) as memory, ChromaStore(folder, index={"embed": WordEmbeddings()}) as store:
        engine = engine_of(memory)
        assert len(memory.records(user_id="ann")) == 123
        assert len(engine.repository.database.metadata.find("note")) == 20
        assert store.search(("docs",), query="Note N-7")[0].key == "7"
        for text in ("Crate C-7 left the harbour.", "Crate C-121 left the harbour."):
            [nearest] = engine.repository.database.table.nearest(
                engine.embedder.query(text), matching(queue=""), 1
            )
            assert nearest.body["text"] == text


def test_random_kills_lose_no_acknowledged_write(tmp_path):
    faults, _, totals = crashes.run(kills=7, seed=1, scratch=tmp_path)
    assert faults == []
    assert totals["writes"] > 10


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_index_is_rebuilt_on_opening(flushed, folder, name, damage, caplog):
    shutil.copytree(flushed, folder)
    for path in folder.glob(f"*/{name}"):
        DAMAGE[damage](path)
    check_whole(folder)
    assert caplog.text.count("Rebuilding") == 3
    assert files.Files(folder).unfit_indexes() == []


def test_a_sound_index_is_left_alone_and_an_outdated_one_is_not(flushed, folder, caplog):
    caplog.set_level(logging.INFO)
    shutil.copytree(flushed, folder)
    with open_(folder) as memory:
        memory.observe(crates(150), user_id="bob")
    assert "Rebuilding" not in caplog.text
    for index in flushed.glob("*/header.bin"):
        shutil.copytree(index.parent, folder / index.parent.name, dirs_exist_ok=True)
    check_whole(folder)
    assert "out of step" in caplog.text


def test_a_callers_own_client_is_repaired_too(flushed, folder):
    shutil.copytree(flushed, folder)
    for index in folder.glob("*/header.bin"):
        shutil.rmtree(index.parent)
    with chromadb.PersistentClient(folder) as client:
        check_whole(client)


def open_and_die(folder, target, name):
    setattr(target, name, die)
    open_(folder)


def test_a_kill_during_a_repair_is_repaired(flushed, folder):
    shutil.copytree(flushed, folder)
    for path in folder.glob("*/header.bin"):
        path.unlink()
    assert in_child(open_and_die, folder, Table, "reindex") == -signal.SIGKILL
    check_whole(folder)


def traces(folder):
    """The files that hold the secret's words or its vector, exact or rounded."""
    vector = np.float32(WordEmbeddings().embed_query(SECRET))
    vector /= np.linalg.norm(vector)
    found = files_holding(folder, "quokka") + files_holding(folder, _kept(vector)[:16])
    for path in filter(os.path.isfile, folder.rglob("*")):
        for shift in range(4):
            content = path.read_bytes()[shift:]
            with np.errstate(all="ignore"):
                numbers = np.frombuffer(content, np.float32, len(content) // 4)
                near = [abs(numbers[n : len(numbers) - 6 + n] - vector[n]) < 0.005 for n in range(6)]
            found += [path.name] * bool(len(numbers) > 6 and np.all(near, axis=0).any())
    return found


def store_secret(folder, others):
    with open_(folder) as memory:
        memory.remember(SECRET, user_id="ann")
        memory.observe(crates(others), user_id="bob")
    assert "chroma.sqlite3" in traces(folder)
    assert ("data_level0.bin" in traces(folder)) == (others > 100)


@pytest.mark.parametrize("others", [2, 120])
@pytest.mark.parametrize("client", ["none", "passed", "beside"])
def test_erased_words_and_vectors_are_in_no_file_after_close(folder, others, client):
    store_secret(folder, others)
    own = None if client == "none" else chromadb.PersistentClient(folder)
    with open_(own if client == "passed" else folder) as memory:
        memory.forget_all(user_id="ann")
    assert traces(folder) == []
    with open_(own or folder) as memory:
        memory.observe(crates(120), user_id="bob")
        assert len(memory.records(user_id="bob")) == 120
    assert traces(folder) == []
    if own:
        own.close()


def erase_and_die(folder, step):
    memory = open_(folder)
    target = {"erase": Table, "close": Memory, "wipe": index_files, "run": sql}[step]
    setattr(target, step, die)
    memory.forget_all(user_id="ann")
    memory.close()


@pytest.mark.parametrize("step", ["erase", "close", "wipe", "run"])
def test_an_erasure_or_a_scrub_that_was_killed_is_finished_by_the_next_process(folder, step):
    store_secret(folder, 120)
    assert in_child(erase_and_die, folder, step) == -signal.SIGKILL
    with open_(folder) as memory:
        assert memory.records(user_id="ann") == []
        assert len(memory.records(user_id="bob")) == 120
        if step != "erase":  # this process may be killed too, so opening has scrubbed
            assert traces(folder) == []
    assert traces(folder) == []


def copy_and_die(folder, scratch):
    tempfile.tempdir = str(scratch)
    with snapshot(folder):
        die()


def test_the_copy_of_a_killed_backup_is_removed_by_the_next(folder, tmp_path, monkeypatch):
    store_secret(folder, 2)
    (scratch := tmp_path / "scratch").mkdir()
    assert in_child(copy_and_die, folder, scratch) == -signal.SIGKILL
    assert files_holding(scratch, "quokka")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with snapshot(folder) as in_use:
        backup(folder, tmp_path / "backup.jsonl.gz")
        assert list(scratch.iterdir()) == [in_use.parent]
    assert not list(scratch.iterdir())


def test_a_script_that_exits_without_close_leaves_its_turn_and_no_erased_text(folder):
    store_secret(folder, 2)
    script = f"""
import time
from benchmarks.workload import Memory, WordEmbeddings
memory = Memory({str(folder)!r}, embeddings=WordEmbeddings(), extractor=lambda episodes: time.sleep(600))
memory.forget_all(user_id="ann")
memory.observe([{{"role": "user", "content": "I live in Lyon."}}], user_id="cy")
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120, env=environment)
    assert traces(folder) == []
    with Memory(folder, embeddings=WordEmbeddings(), extractor=lambda _: ["I live in Lyon."]) as memory:
        assert texts(memory.records(user_id="cy", kind="episodic")) == ["I live in Lyon."]
        eventually(lambda: memory.records(user_id="cy", kind="semantic"))


def fill_the_disk(folder):
    memory, stored = open_(folder), 0
    resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, resource.RLIM_INFINITY))
    with pytest.raises(StoreError, match="disk is full"):
        while stored < 10_000:
            stored += len(memory.observe(crates(10, start=stored), user_id="ann"))
    assert stored
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    memory.observe(crates(20, start=stored), user_id="ann")
    assert len(memory.records(user_id="ann")) == stored + 20
    assert f"C-{stored} " in texts(memory.recall(f"C-{stored}", user_id="ann"))[0]
    memory.close()


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(folder):
    assert in_child(fill_the_disk, folder) == 0
    assert doctor(folder) == []
