"""An encoder's vector for each word piece, kept on disk. It is half of the model, and a text needs a few rows of it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

INPUT = "word_rows"
_FILE = "words.npy"


def take_out_of_model(folder: Path) -> None:
    """Move the table from `model.onnx` to its own file. The model then takes the rows as an input."""
    import onnx

    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    constants = {constant.name: constant for constant in graph.initializer}
    lookups = (node for node in graph.node if node.op_type == "Gather" and node.input[1] == "input_ids")
    lookup = max(lookups, key=lambda node: constants[node.input[0]].dims[1])
    table = constants[lookup.input[0]]
    np.save(folder / _FILE, onnx.numpy_helper.to_array(table))
    graph.input.append(onnx.helper.make_tensor_value_info(INPUT, table.data_type, [1, None, table.dims[1]]))
    lookup.CopyFrom(onnx.helper.make_node("Identity", [INPUT], lookup.output))
    graph.initializer.remove(table)
    onnx.save(model, folder / "model.onnx")


class WordTable:
    """Read, not mapped: mapped pages would pile up in every worker."""

    def __init__(self, folder: Path) -> None:
        layout = np.load(folder / _FILE, mmap_mode="r")
        self._start, self._row_bytes, self._type = layout.offset, layout.strides[0], layout.dtype
        self._file = os.open(folder / _FILE, os.O_RDONLY)

    def rows(self, ids: Sequence[int]) -> NDArray[Any]:
        data = b"".join(os.pread(self._file, self._row_bytes, self._start + id_ * self._row_bytes) for id_ in ids)
        return np.frombuffer(data, self._type).reshape(1, len(ids), -1)
