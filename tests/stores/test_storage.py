"""Opening, refusing, forking, and what a store shows of its work."""

import ctypes
import logging
import os
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace

import chromadb
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory, StoreError
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma import table
from langgraph_souvenir.stores.chroma.internals import files, version
from tests.support.basics import fake_key, files_holding, texts, user
from tests.support.servers import Server, in_child


def open_(location, **options):
    return Memory(location, **{"embeddings": WordEmbeddings(), **options})


def crates(count):
    return [user(f"Crate C-{n} left the harbour.") for n in range(count)]


def stored_rows(folder):
    with closing(sqlite3.connect(folder / "chroma.sqlite3")) as database:
        tables = ("collections", "embedding_metadata", "embeddings_queue")
        return [database.execute(f"SELECT * FROM {name}").fetchall() for name in tables]


def test_another_embedder_of_the_same_size_is_refused_and_nothing_changes(folder):
    with open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
    before = stored_rows(folder)
    with pytest.raises(StoreError, match=r"words-a.*words-b.*souvenir reembed"):
        open_(folder, embeddings=WordEmbeddings(salt="b"))
    assert stored_rows(folder) == before
    with open_(folder) as memory, pytest.raises(StoreError, match="words-b"):
        open_(folder, embeddings=WordEmbeddings(salt="b"))


@pytest.mark.parametrize("damaged", [False, True])
def test_a_newer_format_is_refused_and_not_even_repaired(folder, damaged):
    with open_(folder) as memory:
        memory.observe(crates(120), user_id="ann")
        database = engine_of(memory).repository.database
        replace(database.manifest, format=99).write(database.metadata)
    [names] = folder.glob("*/index_metadata.pickle")
    if damaged:
        names.write_bytes(b"of a later Chroma")
    before = stored_rows(folder), names.read_bytes()
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        open_(folder)
    assert (stored_rows(folder), names.read_bytes()) == before


def be_refused(folder, words):
    with pytest.raises(StoreError, match=words):
        open_(folder)


def test_a_second_process_is_told_how_to_share_the_folder(folder):
    with open_(folder) as memory:
        assert in_child(be_refused, folder, "souvenir serve") == 0
        memory.remember("I keep bees.", user_id="ann")
    with pytest.raises(StoreError, match="closed"):
        memory.recall("bees", user_id="ann")


@pytest.mark.parametrize(
    "options", [{"extractor": "oops"}, {"weights": {"oops": 1}}, {"instructions": 3, "model": 3}]
)
def test_a_memory_that_was_refused_does_not_keep_the_folder_from_being_scrubbed(folder, options):
    with pytest.raises((TypeError, ValueError)):
        open_(folder, **options)
    with open_(folder) as memory:
        memory.remember("I breed quokkas.", user_id="ann")
        memory.forget_all(user_id="ann")
    assert files_holding(folder, "quokka") == []


def test_an_unknown_version_of_chroma_is_refused_before_any_file_is_touched(folder, monkeypatch):
    monkeypatch.setattr(version, "version", lambda _: "1.6.0")
    version.require_known_chroma.cache_clear()
    be_refused(folder, "chromadb 1.6.0.*pip install")
    assert not (folder / "chroma.sqlite3").exists()


def test_a_file_is_no_folder(folder):
    folder.write_text("notes")
    be_refused(folder, "Choose a folder")
    assert folder.read_text() == "notes"


def test_forget_all_takes_more_than_a_page_and_a_request_and_spares_others(folder, monkeypatch, caplog):
    """`python -m benchmarks.erasure` does it with 40,000 records."""
    monkeypatch.setattr(table, "_ID_PAGE", 100)
    monkeypatch.setattr(files, "_TOLERATED_DELETIONS", 100)
    with open_(folder) as memory:
        engine_of(memory).repository.database.connection.batch_size = 120
        memory.observe(crates(450), user_id="ann")
        memory.remember("I keep bees.", user_id="bob")
        assert memory.forget_all(user_id="ann") == 450
    assert files_holding(folder, "harbour") == []
    with caplog.at_level(logging.INFO), open_(folder) as memory:
        assert memory.users() == ["bob"]
        assert texts(memory.recall("bees", user_id="bob")) == ["I keep bees."]
    assert "most of its vectors are deleted" in caplog.text


@pytest.mark.parametrize("nobody", ["", " ", None])
def test_forget_all_of_nobody_erases_nothing(folder, nobody):
    with open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        with pytest.raises(ValueError, match="user_id"):
            memory.forget_all(user_id=nobody)
        assert len(memory.records(user_id="ann")) == 1


@pytest.mark.parametrize("odd", ["\0", "\ud83d"])
def test_odd_characters_are_stored_and_found(folder, odd):
    name = f"ann{odd}"
    with Memory(folder) as memory:
        memory.observe([user(f"The oboe{odd} is in the attic.", id=odd)], user_id=name, thread_id=odd)
    with Memory(folder) as memory:
        assert memory.users() == [name]
        assert "attic" in texts(memory.recall(f"oboe{odd}", user_id=name))[0]


def test_what_lay_on_the_heap_does_not_reach_a_new_index(folder):
    junk = [ctypes.create_string_buffer(fake_key().encode() * size) for size in range(20, 4_000, 40)]
    del junk[::2]
    with open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        unused = [*folder.glob("*/data_level0.bin"), *folder.glob("*/length.bin")]
        assert len(unused) == 4
        assert not any(path.read_bytes().strip(b"\0") for path in unused)


def test_a_callers_other_collections_are_left_alone(folder):
    with chromadb.PersistentClient(folder) as client:
        theirs = client.create_collection("theirs", embedding_function=None)
        theirs.add(ids=["a"], embeddings=[[3.0, 4.0]], documents=["mine"])
        with open_(client) as memory:
            memory.forget([memory.remember("I keep bees.", user_id="ann").id], user_id="ann")
        assert theirs.query(query_embeddings=[[3.0, 4.0]], n_results=1)["documents"] == [["mine"]]


def test_the_cache_keeps_to_its_budget(folder):
    with open_(folder, cache_mb=1) as memory:
        for number in range(6):
            memory.observe(crates(150), user_id=f"user-{number}")
        assert (
            sum(each.cache.nbytes for each in engine_of(memory).repository.database._replicas.values())
            <= 2**20
        )
        assert "C-7 " in texts(memory.recall("C-7", user_id="user-0"))[0]


def forked(check):
    """The exit status of a child that runs the check, or is ended if it hangs."""
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            check()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1]


def use_across_forks(folder, served):
    def inherited():
        with pytest.raises(StoreError, match="after the fork"):
            memory.recall("bees", user_id="ann")
        memory.close()

    def on_a_server():
        with open_(served, timeout=30) as own:
            own.remember("I play the oboe.", user_id="ann")

    with open_(folder) as memory, open_(served, timeout=30) as shared:
        memory.remember("I keep bees.", user_id="ann")
        assert forked(inherited) == forked(on_a_server) == 0
        assert forked(lambda: be_refused(folder, "souvenir serve")) == 0
        assert memory.recall("bees", user_id="ann") and shared.recall("oboe", user_id="ann")
    assert forked(lambda: be_refused(folder, "spawn")) == 0


def test_after_a_fork_a_memory_works_or_says_what_to_do(folder, tmp_path):
    with Server(tmp_path / "served") as server:
        assert in_child(use_across_forks, folder, server.folder) == 0


def trace_a_memory(folder):
    """In a child, since a process can set its tracer provider only once."""
    spans, provider, lines = InMemorySpanExporter(), TracerProvider(), []
    provider.add_span_processor(SimpleSpanProcessor(spans))
    trace.set_tracer_provider(provider)
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    logging.basicConfig(level=logging.DEBUG, handlers=[handler], force=True)
    with open_(folder) as memory:
        memory.observe([user("The quokka is in the attic.")], user_id="annabel")
        fact = memory.remember("I breed quokkas.", user_id="annabel")
        memory.recall("quokka", user_id="annabel")
        memory.forget([fact.id], user_id="annabel")
        with pytest.raises(ValueError, match="quokka"):
            memory.remember("I keep bees.", user_id="annabel", kind="quokka")
        memory.forget_all(user_id="annabel")
    ended = spans.get_finished_spans()
    names = ["observe", "remember", "recall", "forget", "remember", "forget_all"]
    assert [span.name for span in ended] == [f"souvenir.{name}" for name in names]
    assert ended[0].attributes == {"souvenir.records": 1}
    assert ended[4].attributes == {"error.type": "ValueError"} and not ended[4].status.is_ok
    shown = "\n".join([*lines, *(span.to_json() for span in ended)])
    assert "recall: " in shown and "quokka" not in shown and "annabel" not in shown


def test_spans_and_logs_hold_no_text_and_no_user(folder):
    assert in_child(trace_a_memory, folder) == 0


def test_a_filter_finds_its_rows_without_reading_the_whole_collection(folder):
    like_chromas = (
        "EXPLAIN QUERY PLAN SELECT embedding_id FROM embeddings WHERE segment_id = 's' AND id IN "
        "(SELECT id FROM embedding_metadata WHERE key = 'shelf' AND string_value = 'v')"
    )
    for _ in range(2):
        with Memory(folder) as memory:
            memory.remember("I live in Lyon.", user_id="ann")
            memory.forget_all(user_id="ann")  # so that closing rewrites the database
    with closing(sqlite3.connect(folder / "chroma.sqlite3")) as database:
        assert "rowid=?" in str(database.execute(like_chromas).fetchall())
        assert database.execute("DELETE FROM sqlite_stat1").rowcount == 1
        database.commit()
    with closing(sqlite3.connect(folder / "chroma.sqlite3")) as database:
        assert "rowid=?" not in str(database.execute(like_chromas).fetchall())
