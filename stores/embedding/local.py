"""The two built-in embedders, English and multilingual. Both run on the CPU, in ONNX Runtime."""

import math
import os
import threading
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from langgraph_souvenir.stores.embedding.hub import HubModel

MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256  # enough for one piece of a message
_MAX_CHARACTERS = 4_000

_Tokenizer = Callable[[str], list[int]]
_Encoder = Callable[[list[int]], NDArray[np.float32]]  # token ids to a vector for each token
_Part = TypeVar("_Part")

_parts: dict[object, Any] = {}
_loading: dict[object, threading.Lock] = {}


class LocalEmbeddings(Embeddings):
    """The default embedder: English sentence vectors of 384 dimensions."""

    source: ClassVar = HubModel(MODEL, "751bff37182d3f1213fa05d7196b954e230abad9", megabytes=23)

    @property
    def model(self) -> str:
        return self.source.name

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self.vector(text).tolist()  # type: ignore[no-any-return]

    def vector(self, text: str) -> NDArray[np.float32]:
        """Return the unit vector of a text. Threads may call this at once, and none waits for another.

        There are no batches, because a quantised model gives a text other numbers in another batch.
        """
        ids = self.tokens(text)
        if len(ids) > _MAX_TOKENS:
            ids = ids[: _MAX_TOKENS - 1] + ids[-1:]
        pooled: NDArray[np.float32] = _loaded(self._encoder)(ids).sum(axis=0)
        return pooled / math.sqrt(pooled.dot(pooled))

    def tokens(self, text: str) -> list[int]:
        """Return the token ids of a text, between the model's start and end marks."""
        return _loaded(self._tokenizer)(text[:_MAX_CHARACTERS])

    @classmethod
    def _tokenizer(cls) -> _Tokenizer:
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(cls.source.file("tokenizer.json"))
        if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
        return lambda text: list(tokenizer.encode(text).ids)

    @classmethod
    def _encoder(cls) -> _Encoder:
        session = _session(cls.source.file("onnx/model_quantized.onnx"))

        def encode(ids: list[int]) -> Any:
            tokens, mask, types = np.array([[ids], [[1] * len(ids)], [[0] * len(ids)]], np.int64)
            inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": types}
            return session.run(None, inputs)[0][0]

        return encode


class MultilingualEmbeddings(LocalEmbeddings):
    """Sentence vectors of 384 dimensions for about 50 languages."""

    source: ClassVar = HubModel(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        megabytes=480,
    )

    @classmethod
    def _encoder(cls) -> _Encoder:
        from langgraph_souvenir.stores.embedding.bert import INPUT, Bert

        # Built from the safetensors, since not every mirror of the hub has this model as ONNX.
        bert = Bert(cls.source.file("model.safetensors"), layers=12, heads=12)
        session = _session(bert.graph())
        return lambda ids: session.run(None, {INPUT: bert.token_vectors(ids)})[0][0]


BUILT_IN: dict[str, LocalEmbeddings] = {"local": LocalEmbeddings(), "multilingual": MultilingualEmbeddings()}


def _session(model: str | bytes) -> Any:
    """Start ONNX Runtime on a model, given as a path or serialised, with its telemetry off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the runtime loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, and for a runtime that was loaded before us
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a second helps a little on an idle machine, and hurts on a busy one
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _loaded(load: Callable[[], _Part]) -> _Part:
    """Return what `load` gives, calling it once in each process: the runtime does not survive a fork."""
    key = (os.getpid(), load)
    if key not in _parts:
        with _loading.setdefault(key, threading.Lock()):
            if key not in _parts:
                _parts[key] = load()
    return _parts[key]  # type: ignore[no-any-return]
