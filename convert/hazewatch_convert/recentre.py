"""Taking the systematic error out of an int8 network, one convolution at a time.

Rounded weights shift each channel's mean output, and a deep, thin network adds the shifts up. Moving each
bias until the mean is the float network's again removes most of that (Nagel et al., 2019).
"""

import copy
from typing import Any

import numpy as np
from tensorflow.lite.python.schema_py_generated import BuiltinOperator
from tensorflow.lite.tools import flatbuffer_utils

from hazewatch.images import Pixels
from hazewatch.runtime import open_interpreter

CONVOLUTIONS = (BuiltinOperator.CONV_2D, BuiltinOperator.DEPTHWISE_CONV_2D)
LEAST_ACTIVE_SHARE = 0.2  # a bias barely moves the mean of a channel that its ReLU keeps at zero


def recentre(quantized: Any, exact: Any, samples: list[Pixels]) -> None:
    """Change the biases of a parsed int8 model. `exact` is the same network in float32."""
    ours, theirs = _convolutions(quantized), _convolutions(exact)
    if len(ours) != len(theirs):
        return
    tensors = quantized.subgraphs[0].tensors
    for place, (wanted, _) in zip(ours, _measure(exact, theirs, samples), strict=True):
        operator = quantized.subgraphs[0].operators[place]
        bias = tensors[operator.inputs[2]]
        if sum(tensor.buffer == bias.buffer for tensor in tensors) > 1:  # equal biases share one
            continue
        ((mean, active),) = _measure(quantized, [place], samples)
        steps = (wanted - mean) / np.maximum(active, LEAST_ACTIVE_SHARE) / bias.quantization.scale
        buffer = quantized.buffers[bias.buffer]
        buffer.data = (
            np.rint(buffer.data.view("<i4") + steps).clip(-(2**30), 2**30).astype("<i4").view(np.uint8)
        )


def _convolutions(model: Any) -> list[int]:
    codes = [
        model.operatorCodes[operator.opcodeIndex].builtinCode for operator in model.subgraphs[0].operators
    ]
    return [place for place, code in enumerate(codes) if code in CONVOLUTIONS]


def _measure(model: Any, places: list[int], samples: list[Pixels]) -> list[Any]:
    """For each channel of each of these operators' outputs, its mean and how often it is not zero."""
    cut, graph = copy.copy(model), copy.copy(model.subgraphs[0])
    graph.outputs = [graph.operators[place].outputs[0] for place in places]
    graph.operators = graph.operators[: max(places) + 1]
    cut.subgraphs, cut.signatureDefs = [graph], None
    interpreter = open_interpreter(bytes(flatbuffer_utils.convert_object_to_bytearray(cut)))
    (image,), outputs = interpreter.get_input_details(), interpreter.get_output_details()
    moments: list[list[Any]] = [[] for _ in outputs]
    for sample in samples:
        interpreter.set_tensor(image["index"], sample[None])
        interpreter.invoke()
        for output, seen in zip(outputs, moments, strict=True):
            values = interpreter.get_tensor(output["index"]).reshape(-1, output["shape"][-1])
            seen.append((values.mean(0), (values != output["quantization"][1]).mean(0)))
    means = []
    for output, seen in zip(outputs, moments, strict=True):
        (mean, active), (scale, zero) = np.mean(seen, 0), output["quantization"]
        means.append(((mean - zero) * (scale or 1), active))
    return means
