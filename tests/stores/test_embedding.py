"""The built-in embedders: the real models, a store that remembers its own, and the first download."""

import os
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from langgraph_souvenir import ChromaStore, Memory, StoreError
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.embedding.languages import in_unknown_language
from langgraph_souvenir.stores.embedding.local import BUILT_IN
from tests.support.basics import texts, user

STATEMENTS = {
    "Quel véhicule je conduis ?": "Ma voiture est une Clio grise de 2018.",
    "Welches Instrument spielt mein Kind?": "Mein Sohn Jonas übt seit Herbst Klavier.",
    "¿Cuándo fue nuestra boda?": "Lucía y yo nos casamos en 2018.",
    "我在学哪门外语？": "我最近在自学西班牙语。",
}
FIRST_START = """
import sys
from langgraph_souvenir import Memory, SouvenirError
try:
    with Memory(sys.argv[1], embeddings=sys.argv[2]) as memory:
        memory.remember("I live in Lyon.", user_id="ann")
        print(memory.recall("Where do I live?", user_id="ann")[0].record.text)
except SouvenirError as error:
    print(error)
"""


def first_start(folder, embeddings, **variables):
    """What a new process prints. A variable that is None is unset."""
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    command = [sys.executable, "-c", FIRST_START, folder, embeddings]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=True
    ).stdout


class Counting(Embeddings):
    """Notes the texts that it is given. With a prefix, it embeds queries differently from documents."""

    def __init__(self, prefix=""):
        self.prefix, self.seen = prefix, []

    def embed_query(self, text):
        return self.embed_documents([self.prefix + text])[0]

    def embed_documents(self, texts):
        self.seen += texts
        return BUILT_IN["local"].embed_documents(texts)


def test_the_multilingual_vectors_are_those_of_sentence_transformers():
    # The first twelve numbers that sentence-transformers 6.3 gives, normalised.
    theirs = [-0.029, -0.075, 0.024, 0.06, -0.015, -0.035, 0.078, 0.033, -0.002, -0.035, -0.015, -0.042]
    ours = Embedder("multilingual").query("Je suis allergique aux cacahuètes depuis l'enfance.")
    assert ours[:12] == pytest.approx(theirs, abs=0.015)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("text", ["", " \n", "🙂", "a\0b", "語" * 10_000, "word " * 10_000], ids=len)
def test_any_text_gets_a_unit_vector(name, text):
    assert np.linalg.norm(Embedder(name).query(text)) == pytest.approx(1)


def test_a_multilingual_store_opens_without_being_told_and_finds_paraphrases(folder):
    with Memory(folder, embeddings="multilingual") as memory:
        for number, statement in enumerate(STATEMENTS.values()):
            memory.observe([user(statement)], user_id="ann", thread_id=str(number))
    with Memory(folder) as memory, Memory(folder) as second:
        for question, statement in STATEMENTS.items():
            assert texts(memory.recall(question, user_id="ann"))[0] == statement
            assert texts(second.recall(question, user_id="ann"))[0] == statement
        assert memory.recall("Wie entsteht ein Regenbogen?", user_id="ann") == []


def test_a_langgraph_store_opens_with_its_embedder_too(folder):
    with ChromaStore(folder, index={"embed": "multilingual"}) as store:
        for number, statement in enumerate(STATEMENTS.values()):
            store.put(("ann",), str(number), {"text": statement})
    with ChromaStore(folder) as store:
        assert store.search(("ann",), query="When was the wedding?")[0].key == "2"


def test_an_embedder_that_was_asked_for_is_never_replaced(folder):
    Memory(folder, embeddings="multilingual").close()
    with pytest.raises(StoreError, match=r"paraphrase-multilingual.*souvenir reembed"):
        Memory(folder, embeddings="local")


def test_a_misspelt_name_lists_the_choices(folder):
    with pytest.raises(ValueError, match='"multilingual" or "provider:name", not \'multilangual\''):
        Memory(folder, embeddings="multilangual")


@pytest.mark.parametrize(
    ("sample", "unknown"),
    [
        (["Ma voiture est une Clio grise de 2018."], True),
        (["Mein Sohn Jonas übt seit Herbst Klavier."], True),
        (
            [
                "Lucía y yo nos casamos en 2018.",
                "Vivo en Zaragoza, al lado del río.",
                "No como carne ni lácteos.",
            ],
            True,
        ),
        (["我最近在自学西班牙语。"], True),
        (["Я живу в Казани уже давно."], True),
        (["Ik woon in Utrecht en werk als verpleegkundige."], True),
        (["ฉันอาศัยอยู่ที่เชียงใหม่"], True),
        ([*STATEMENTS.values(), "I live in Lyon."], True),
        (["I live in Lyon.", "My cat is called Oslo.", "Ma voiture est une Clio grise."], False),
        (["deploy failed, disk full again"], False),
        (["We moved the kubelet to containerd on the Hetzner nodes."], False),
        (["merci", "ok", "12 34 56"], False),
        ([], False),
    ],
)
def test_texts_in_a_language_that_the_default_embedder_does_not_know(sample, unknown):
    assert in_unknown_language(sample, Embedder(None).profile()) is unknown


@pytest.mark.parametrize(
    "embeddings", ["multilingual", DeterministicFakeEmbedding(size=8)], ids=["ours", "any"]
)
def test_no_other_embedder_is_said_to_lack_a_language(embeddings):
    assert not in_unknown_language(STATEMENTS.values(), Embedder(embeddings).profile())


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_downloaded_model_needs_no_hub_and_leaves_no_telemetry(name, folder, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    Embedder(name).query("Download it.")
    (home := tmp_path / "home").mkdir()
    unset = dict.fromkeys(["ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"])
    with socket.create_server(("127.0.0.1", 0)) as hub:
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        said = first_start(folder, name, HOME=home, HF_HUB_CACHE=HF_HUB_CACHE, HF_ENDPOINT=endpoint, **unset)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
    assert "Lyon" in said
    assert list(home.rglob("Microsoft")) == []  # where the runtime keeps its device id and its queue


def test_a_hub_that_never_answers_gives_a_clear_error(folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hub:  # the system accepts connections; nobody reads them
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        empty = {"HF_HOME": tmp_path / "hub", "HF_HUB_CACHE": None, "HF_HUB_OFFLINE": None}
        said = first_start(folder, "local", HF_ENDPOINT=endpoint, HF_HUB_ETAG_TIMEOUT=3600, **empty)
    assert f"could not be downloaded from {endpoint} (ReadTimeout)" in said
    assert "Lyon" in first_start(folder, "local")


def test_a_message_is_embedded_once_for_recall_and_for_storing(folder):
    message = "Which trains run from Lyon to Turin?"
    with Memory(folder, embeddings=(embeddings := Counting())) as memory:
        memory.remember("I live in Lyon.", user_id="ann")
        memory.recall(message, user_id="ann")
        memory.observe([user(message)], user_id="ann")
        memory.flush()
        assert message in texts(memory.records(user_id="ann"))
    assert embeddings.seen.count(message) == 1


@pytest.mark.parametrize("prefix", ["", "query: "])
def test_documents_get_their_own_vectors_whatever_was_asked_before(prefix):
    embedder, documents = Embedder(Counting(prefix)), ["One cat.", "Two trains.", "One cat.", "A violin."]
    embedder.query("Two trains.")
    assert np.allclose(embedder.documents(documents), Embedder(None).documents(documents), atol=1e-6)


def test_a_query_does_not_wait_for_a_batch_of_documents(monkeypatch):
    embedder, model = Embedder(None), BUILT_IN["local"]
    halfway, answered, waited, tokens = threading.Event(), threading.Event(), [], model.tokens

    def pausing(text):
        if text == "The middle.":
            halfway.set()
            waited.append(answered.wait(30))
        return tokens(text)

    monkeypatch.setattr(model, "tokens", pausing)
    batch = threading.Thread(target=embedder.documents, args=[["The start.", "The middle.", "The end."]])
    batch.start()
    assert halfway.wait(30)
    embedder.query("Where do I live?")
    answered.set()
    batch.join()
    assert waited == [True]


def test_a_message_of_several_lines_is_embedded_once(folder):
    embeddings, message = Counting(), "Two questions about sourdough.\n\nHow long should  it rise?"
    with Memory(folder, embeddings=embeddings) as memory:
        memory.observe("The oven is a gas one.", user_id="ann")
        memory.recall(message, user_id="ann")
        memory.observe(message, user_id="ann")
    assert [text.split() for text in embeddings.seen].count(message.split()) == 1
