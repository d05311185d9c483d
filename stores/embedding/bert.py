"""Builds an ONNX graph of a BERT encoder from its safetensors, with most weights quantised to int8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

INPUT = "tokens"
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
_LARGEST_WEIGHT = 63  # seven bits: with eight, the sums overflow on processors that lack VNNI


class Bert:
    """A BERT checkpoint.

    Its table of token vectors is four fifths of the file, so it stays out of the graph and on disk:
    `token_vectors` reads only the rows that a text needs.
    """

    def __init__(self, path: str, *, layers: int, heads: int) -> None:
        weights: Any = safe_open(path, framework="numpy")
        self._weights = weights
        self._layers = layers
        self._heads = heads
        self._words = self._weights.get_slice("embeddings.word_embeddings.weight")
        self._positions = (
            self._weights.get_tensor("embeddings.position_embeddings.weight")
            + self._weights.get_tensor("embeddings.token_type_embeddings.weight")[0]
        )

    def token_vectors(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """Return the graph's input for one text, of shape (1, tokens, dimensions)."""
        words = np.concatenate([self._words[token : token + 1] for token in ids])
        return (words + self._positions[: len(ids)])[np.newaxis]  # type: ignore[no-any-return]

    def graph(self) -> bytes:
        """Return the serialised ONNX model. Its one output is the last layer's vector for each token."""
        graph = _Graph(self._weights)
        state = graph.normalised(INPUT, "embeddings.LayerNorm")
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            parts = [graph.quantised(state, f"{layer}.attention.self.{n}") for n in ("query", "key", "value")]
            attended = graph.add("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self._heads)
            change = graph.quantised(attended, f"{layer}.attention.output.dense")
            state = graph.normalised(graph.add("Add", state, change), f"{layer}.attention.output.LayerNorm")
            expanded = graph.quantised(state, f"{layer}.intermediate.dense")
            # Not quantised: GELU's output has outliers, and rounding to their scale moves some vectors far.
            change = graph.dense(graph.add("Gelu", expanded, domain=_RUNTIME), f"{layer}.output.dense")
            state = graph.normalised(graph.add("Add", state, change), f"{layer}.output.LayerNorm")
        return graph.serialised(state, dimensions=self._positions.shape[1])


class _Graph:
    """Collects ONNX nodes. Each method that adds some returns the name of their output."""

    def __init__(self, weights: Any) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}-{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def dense(self, state: str, name: str) -> str:
        weight, bias = self._parameters(name)
        return self.add("Add", self.add("MatMul", state, weight.T), bias)

    def quantised(self, state: str, name: str) -> str:
        """Add a dense layer that computes in int8, with one scale for each output."""
        weight, bias = self._parameters(name)
        scales = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        rounded = np.round(weight.T / scales).astype(np.int8)
        no_zero_point = ""
        return self.add("DynamicQuantizeMatMul", state, rounded, scales, no_zero_point, bias, domain=_RUNTIME)

    def normalised(self, state: str, name: str) -> str:
        return self.add("LayerNormalization", state, *self._parameters(name), epsilon=1e-12)

    def serialised(self, output: str, dimensions: int) -> bytes:
        source, result = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "length", dimensions])
            for name in (INPUT, output)
        )
        graph = helper.make_graph(self._nodes, "bert", [source], [result], self._constants)
        # Fixed versions, since the newest that `onnx` writes may be ahead of what the runtime reads.
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString())

    def _parameters(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weights.get_tensor(f"{name}.weight"), self._weights.get_tensor(f"{name}.bias")

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant-{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
