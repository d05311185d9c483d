"""The default embedder: MiniLM on the CPU, downloaded once."""

import math
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from langgraph_souvenir.core.errors import SouvenirError

MODEL = "Xenova/all-MiniLM-L6-v2"
# Pinned, because stored vectors are only comparable with those of the very same weights.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MAX_TOKENS = 256
_MAX_CHARACTERS = 4_000
_loading = threading.Lock()


class LocalEmbeddings(Embeddings):
    """English sentence vectors of 384 dimensions."""

    model = MODEL

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # One at a time: a quantised model gives a text other numbers in another batch.
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return self.vector(text).tolist()  # type: ignore[no-any-return]

    def vector(self, text: str) -> NDArray[np.float32]:
        with _loading:
            tokenize, session = _load(os.getpid())
        tokens = tokenize(text[:_MAX_CHARACTERS])
        if len(tokens) > _MAX_TOKENS:
            tokens = tokens[: _MAX_TOKENS - 1] + tokens[-1:]
        ids, mask, types = np.array([[tokens], [[1] * len(tokens)], [[0] * len(tokens)]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        pooled: NDArray[np.float32] = session.run(None, inputs)[0][0].sum(axis=0)
        return pooled / math.sqrt(pooled.dot(pooled))


@cache
def _load(process: int) -> tuple[Callable[[str], list[int]], Any]:
    """Keyed by process, since the runtime's threads do not survive a fork."""
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(_fetch("tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer.padding = tokenizer.truncation = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
        tokenizer.no_truncation()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a second helps a little on an idle machine, and hurts on a busy one
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        _fetch("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
    )
    return lambda text: list(tokenizer.encode(text).ids), session


def _fetch(filename: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, filename, revision=_REVISION)
    if isinstance(cached, str):
        return cached
    try:
        return hf_hub_download(MODEL, filename, revision=_REVISION)
    except Exception as error:  # the hub's client raises many unrelated types
        raise SouvenirError(
            f"The embedder {MODEL} (23 MB) could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Run once with network access, point HF_HOME at a cache that "
            "holds it, or pass your own with Memory(embeddings=...)."
        ) from error


def _unlock_after_fork() -> None:
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
