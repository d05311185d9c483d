"""A folder that is served to several processes."""

import os
import signal
import socket
from pathlib import Path

import pytest

from benchmarks.workload import Journal, WordEmbeddings, audit, in_files, processes, work_until
from langgraph_souvenir import ChromaStore, Memory, StoreError
from langgraph_souvenir.core.errors import StoreLockedError
from langgraph_souvenir.stores.chroma.folder import Address
from langgraph_souvenir.stores.chroma.internals.files import Files
from langgraph_souvenir.stores.maintenance import doctor, ensure_served, serve
from tests.support.basics import files_holding, texts
from tests.support.servers import Server, eventually


def open_(location):
    return Memory(location, embeddings=WordEmbeddings(), timeout=30)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_four_processes_work_through_a_restart(folder, tmp_path):
    journal, done = Journal(tmp_path / "journal"), processes.Event()

    def busy_since(start):
        steps = [line[1] for line in journal.lines()[start:] if line[0] == "done"]
        return all(steps.count(step) >= 3 for step in ("observe", "recall", "compact", "erase"))

    with Server(folder) as server:
        locations = [folder, folder, server.url, server.url]
        workers = [
            processes.Process(target=work_until, args=(done, location, journal, seed))
            for seed, location in enumerate(locations)
        ]
        try:
            for worker in workers:
                worker.start()
            eventually(lambda: len(journal.tokens("began", "open")) == 4 and busy_since(0), 180)
            server.kill()
            eventually(lambda: ["done", "failed"] in journal.lines() and not is_listening(server.port))
            server.start()
            restart = len(journal.lines())
            eventually(lambda: busy_since(restart), 180)
        finally:
            done.set()
            for worker in workers:
                worker.join(60)
                worker.kill()
        assert [worker.exitcode for worker in workers] == [0] * 4
        with open_(server.url) as memory:
            faults, erased = audit(memory, journal)
    assert erased
    assert faults + in_files(folder, erased) + doctor(folder) == []


def test_a_client_follows_the_server_to_another_port_and_sees_what_was_written_meanwhile(folder):
    with Server(folder) as server, open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        server.stop()
        with pytest.raises(StoreError, match="souvenir serve"):
            memory.recall("bees", user_id="ann")
        writer = processes.Process(target=remember, args=(folder, "I play the oboe."))
        writer.start()
        writer.join()
        server.start(same_port=False)
        assert texts(eventually(lambda: memory.recall("oboe", user_id="ann"))) == ["I play the oboe."]


def remember(folder, text):
    with open_(folder) as memory:
        memory.remember(text, user_id="ann")


def test_a_closed_terminal_stops_the_server_cleanly(folder):
    with Server(folder) as server, ChromaStore(folder, index={"embed": WordEmbeddings()}) as store:
        store.put(("pets",), "k", {"text": "I breed quokkas."})
        store.delete(("pets",), "k")
        os.kill(server.process.pid, signal.SIGHUP)
        server.process.join()
    assert files_holding(folder, "quokka") == []


def test_the_server_ends_with_a_killed_supervisor_and_the_next_process_scrubs(folder):
    server = Server(folder).start()
    with open_(server.url) as memory:
        memory.remember("I keep bees.", user_id="ann")
        memory.forget([memory.remember("I breed quokkas.", user_id="ann").id], user_id="ann")
    server.kill()
    with open_(folder) as memory:
        assert texts(memory.records(user_id="ann")) == ["I keep bees."]
        eventually(lambda: not is_listening(server.port), 5)
    assert files_holding(folder, "quokka") == []


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the child through /proc")
def test_the_supervisor_restarts_a_killed_server_and_repairs_its_index(folder):
    with Server(folder) as server, open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        pid, before = server.process.pid, Address.of(folder)
        [child] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        for index in folder.glob("*/header.bin"):
            index.with_name("index_metadata.pickle").write_bytes(b"\x80")
        os.kill(int(child), signal.SIGKILL)
        eventually(lambda: Address.of(folder) not in (before, Address()))
        assert texts(eventually(lambda: memory.recall("bees", user_id="ann"))) == ["I keep bees."]


def test_serving_is_refused_on_a_held_folder_or_a_busy_port(folder):
    with open_(folder), pytest.raises(StoreLockedError, match="open in another process"):
        serve(folder)
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(StoreError, match="port"):
        serve(folder, port=busy.getsockname()[1])
    open_(folder).close()


def join_in(folder, number, together):
    together.wait()
    ensure_served(folder)
    with open_(folder) as memory:
        memory.remember(f"I own locker L-{number}.", user_id=f"user-{number}")
        together.wait()
        assert len(memory.users()) == 3
        memory.forget_all(user_id="nobody")
        together.wait()
        if number == 0:
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_server_on_demand_is_shared_and_ends_after_its_last_client(folder):
    together = processes.Barrier(3, timeout=120)
    clients = [processes.Process(target=join_in, args=(folder, number, together)) for number in range(3)]
    for client in clients:
        client.start()
    for client in clients:
        client.join()
    assert [client.exitcode for client in clients] == [-signal.SIGKILL, 0, 0]
    eventually(lambda: Address.of(folder) is None)
    with eventually(lambda: open_(folder)) as memory:
        assert len(memory.users()) == 3


def test_a_client_starts_a_server_on_demand_again_if_it_dies(folder):
    ensure_served(folder)
    with open_(folder) as memory:
        memory.remember("I keep bees.", user_id="ann")
        first = Address.of(folder)
        os.kill(first.pid, signal.SIGKILL)
        eventually(lambda: not is_listening(int(first.url.rpartition(":")[2])))
        assert texts(eventually(lambda: memory.recall("bees", user_id="ann"), 120)) == ["I keep bees."]
    eventually(lambda: Address.of(folder) is None)


def test_every_database_of_a_served_folder_is_scrubbed_and_repaired(folder):
    with Server(folder) as server:
        database = server.new_database("second")
        with Memory(server.url, database=database, embeddings=WordEmbeddings(), timeout=30) as memory:
            memory.remember("I keep bees.", user_id="ann")
            memory.forget([memory.remember("I breed quokkas.", user_id="ann").id], user_id="ann")
    assert files_holding(folder, "quokka") == []
    for index in folder.glob("*/header.bin"):
        index.unlink()
    with Server(folder):
        pass
    assert Files(folder).unfit_indexes() == []
