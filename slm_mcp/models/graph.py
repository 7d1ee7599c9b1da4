"""A BERT checkpoint as a fused ONNX graph with 8-bit weights.

The graph takes one unpadded sequence: `words` (the tokens' rows of the vocabulary table) and `types`.
It gives the token vectors, or the logit if the checkpoint has a classifier.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weights = dict[str, NDArray[Any]]
FUSED = "com.microsoft"


def is_supported(config: dict[str, Any]) -> bool:
    kind = (
        config.get("model_type"),
        config.get("hidden_act"),
        config.get("position_embedding_type", "absolute"),
    )
    return kind == ("bert", "gelu", "absolute")


def build_graph(config: dict[str, Any], weights: Weights) -> bytes:
    graph = _Graph(config, weights)
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    output = graph.classifier(hidden) if "classifier.weight" in weights else hidden
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]),
        helper.make_tensor_value_info("types", TensorProto.INT64, ["tokens"]),
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class _Graph:
    """Collects nodes and constants. Each method returns the name of the value that it adds."""

    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self.config = config
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def weight(self, key: str) -> str:
        return self.constant(self.weights[key].astype(np.float32))

    def dense(self, value: str, key: str) -> str:
        matrix = self.weights[f"{key}.weight"].astype(np.float32).T
        # Seven bits of range: x86 chips without VNNI add pairs of products in 16 bits, which 127 overflows.
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 64
        quantised = self.constant(np.rint(matrix / scale).astype(np.int8))
        bias = self.weight(f"{key}.bias")
        return self.node(
            "DynamicQuantizeMatMul", value, quantised, self.constant(scale), "", bias, domain=FUSED
        )

    def add_and_normalise(self, value: str, skip: str, key: str) -> str:
        gain, bias = self.weight(f"{key}.LayerNorm.weight"), self.weight(f"{key}.LayerNorm.bias")
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        # The fused SkipLayerNormalization is slower on the CPU than these two.
        return self.node("LayerNormalization", self.node("Add", value, skip), gain, bias, epsilon=epsilon)

    def embeddings(self) -> str:
        table = self.weight("embeddings.position_embeddings.weight")
        positions = self.node(
            "Slice", table, self.constant(np.zeros(1, np.int64)), self.node("Shape", "types")
        )
        types = self.node("Gather", self.weight("embeddings.token_type_embeddings.weight"), "types")
        return self.add_and_normalise("words", self.node("Add", positions, types), "embeddings")

    def layer(self, hidden: str, key: str) -> str:
        projections = [
            self.dense(hidden, f"{key}.attention.self.{part}") for part in ("query", "key", "value")
        ]
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *projections, domain=FUSED, num_heads=heads)
        mixed = self.dense(attended, f"{key}.attention.output.dense")
        hidden = self.add_and_normalise(mixed, hidden, f"{key}.attention.output")
        wide = self.node("Gelu", self.dense(hidden, f"{key}.intermediate.dense"), domain=FUSED)
        return self.add_and_normalise(self.dense(wide, f"{key}.output.dense"), hidden, f"{key}.output")

    def classifier(self, hidden: str) -> str:
        def linear(value: str, key: str) -> str:
            return self.node(
                "Gemm", value, self.weight(f"{key}.weight"), self.weight(f"{key}.bias"), transB=1
            )

        first = self.node("Gather", hidden, self.constant(np.array(0, np.int64)), axis=1)
        return linear(self.node("Tanh", linear(first, "pooler.dense")), "classifier")
