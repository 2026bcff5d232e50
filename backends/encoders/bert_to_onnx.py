"""Turns a BERT or RoBERTa checkpoint into a quantised ONNX model, without PyTorch.

The usual exporters need PyTorch, which is twenty times the size of the models that we use. The graph takes one
unpadded sequence: `input_ids` and `token_type_ids`, both of shape [1, length].
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = dict[str, NDArray[Any]]

# Seven bits, not eight: without VNNI, x86 adds pairs of byte products in 16 bits, and larger weights overflow.
_LARGEST_WEIGHT = 63


def convert(config: dict[str, Any], weights: Weights) -> bytes:
    """The output is the classifier's logits if the checkpoint has a head, else each token's last hidden state."""
    if config["model_type"] not in ("bert", "roberta") or config["hidden_act"] != "gelu":
        raise ValueError(f"{config['model_type']} models are not supported")
    net = _Network(config, {name.removeprefix(config["model_type"] + "."): value for name, value in weights.items()})
    hidden = net.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = net.layer(hidden, f"encoder.layer.{layer}")
    return net.serialised(net.head(hidden))


class _Network:
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def embeddings(self) -> str:
        words = self._weights["embeddings.word_embeddings.weight"]
        scales = np.abs(words).max(axis=1, keepdims=True).clip(1e-9) / 127
        rows = self._op("Gather", np.round(words / scales).astype(np.int8), "input_ids")
        hidden = self._op("Mul", self._op("Cast", rows, to=TensorProto.FLOAT), self._op("Gather", scales, "input_ids"))
        first = self._config["pad_token_id"] + 1 if self._config["model_type"] == "roberta" else 0
        table = self._weights["embeddings.position_embeddings.weight"][first:]
        hidden = self._op(
            "Add", hidden, self._op("Slice", table, np.array([0]), self._op("Shape", "input_ids", start=1))
        )
        types = self._weights["embeddings.token_type_embeddings.weight"]
        typed = self._op("Gather", types, "token_type_ids") if len(types) > 1 else types
        return self._normalised(self._op("Add", hidden, typed), "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        projections = (self._dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = self._config["num_attention_heads"]
        attended = self._op("MultiHeadAttention", *projections, domain="com.microsoft", num_heads=heads)
        hidden = self._residual(attended, hidden, f"{name}.attention.output")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self._residual(widened, hidden, f"{name}.output")

    def head(self, hidden: str) -> str:
        for pooler, classifier in (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")):
            if f"{classifier}.weight" in self._weights:
                first_token = self._op("Gather", hidden, np.array(0), axis=1)
                return self._exact(self._op("Tanh", self._exact(first_token, pooler)), classifier)
        return hidden

    def serialised(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(n, TensorProto.INT64, [1, "length"]) for n in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def _residual(self, update: str, hidden: str, name: str) -> str:
        return self._normalised(self._op("Add", self._dense(update, f"{name}.dense"), hidden), name)

    def _normalised(self, hidden: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._op("LayerNormalization", hidden, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _dense(self, hidden: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].T
        scales = np.abs(matrix).max(axis=0).clip(1e-9) / _LARGEST_WEIGHT
        quantised, bias = np.round(matrix / scales).astype(np.int8), self._weights[f"{name}.bias"]
        return self._op("DynamicQuantizeMatMul", hidden, quantised, scales, "", bias, domain="com.microsoft")

    def _exact(self, hidden: str, name: str) -> str:
        return self._op("Gemm", hidden, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], transB=1)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(
            numpy_helper.from_array(value.astype(np.float32) if value.dtype.kind == "f" else value, name)
        )
        return name
