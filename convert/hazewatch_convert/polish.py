"""Making a converted model smaller and faster, without changing what it computes."""

from typing import Any

import numpy as np
from tensorflow.lite.python.schema_py_generated import BufferT, BuiltinOperator
from tensorflow.lite.tools import flatbuffer_utils

ARITHMETIC = (BuiltinOperator.ADD, BuiltinOperator.SUB, BuiltinOperator.MUL)
COLOURS = 3


def polish(model: Any) -> None:
    """Change a parsed flatbuffer."""
    # A fused tensor is named after every layer that went into it, which costs tens of kilobytes.
    flatbuffer_utils.strip_strings(model)
    _widen_colour_constants(model)


def _widen_colour_constants(model: Any) -> None:
    """Given one constant for each colour, a runtime works three numbers at a time. Give it a whole row."""
    graph = model.subgraphs[0]
    for operator in graph.operators:
        if model.operatorCodes[operator.opcodeIndex].builtinCode not in ARITHMETIC:
            continue
        picture, constant = (graph.tensors[index] for index in operator.inputs)
        values = model.buffers[constant.buffer].data
        is_shared = sum(operator.inputs[1] in other.inputs for other in graph.operators) > 1
        if (
            len(picture.shape) == 4
            and list(constant.shape) == [COLOURS]
            and values is not None
            and not is_shared
        ):
            row = BufferT()
            row.data = np.tile(values, picture.shape[2])
            constant.buffer, constant.shape = len(model.buffers), picture.shape[2:]
            model.buffers.append(row)
