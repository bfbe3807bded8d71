"""Building an ONNX graph from a torch network's weights, in float32 or int8."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import scipy.linalg
import torch
from torch import Tensor, nn

from vln_tta_ros.inference.onnx_module import OnnxModule, as_array

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = ("DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention")
_ROTATED_CHANNELS = 32
_LARGEST_WEIGHT = 63
"""Seven bits, because an x86 without VNNI sums pairs of products in 16 bits, which saturate."""


class OnnxGraph:
    """A graph with float32 inputs and one output. Methods take and return names of values."""

    INPUT = "input"

    def __init__(self, inputs: int = 1) -> None:
        self.inputs = _input_names(inputs)
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(_CONTRIB, 1)]
        graph = onnx.helper.make_graph([], "network", list(map(_float_value, self.inputs)), [])
        self._model = onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets)

    def node(self, operator: str, *inputs: str | Tensor, **attributes: Any) -> str:
        """Add an operator. An input that is a tensor becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._model.graph.node)}"
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        self._model.graph.node.append(
            onnx.helper.make_node(operator, names, [output], domain=domain, **attributes)
        )
        return output

    def layer_norm(self, tokens: str, layer: nn.LayerNorm) -> str:
        return self.node("LayerNormalization", tokens, layer.weight, layer.bias, epsilon=layer.eps)

    def int8_linear(self, tokens: str, layer: nn.Module, scale_each_token: bool = False) -> str:
        assert isinstance(layer, nn.Linear)
        return self.int8_product(tokens, layer.weight, layer.bias, scale_each_token)

    def int8_product(
        self, tokens: str, weight: Tensor, bias: Tensor, scale_each_token: bool
    ) -> str:
        """Apply a linear layer to [batch, tokens, width] in int8, with no calibration.

        A transformer's activations have a few huge channels, which would leave the others almost
        no levels. So groups of channels are first mixed by a Hadamard rotation, which the weights
        undo (as in QuaRot, Ashkboos et al., 2024). `scale_each_token` is for inputs that also
        have a few huge tokens.
        """
        size = int(np.gcd(_ROTATED_CHANNELS, weight.shape[1]))
        rotation = torch.from_numpy(scipy.linalg.hadamard(size)).float() / size**0.5
        groups = self.node("Reshape", tokens, torch.tensor([-1, size]))
        rotated = self.node("MatMul", groups, rotation)
        rotated = self.node("Reshape", rotated, self.node("Shape", tokens))

        weight = (weight.detach().reshape(-1, size) @ rotation).view_as(weight)
        scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        levels = (weight.T / scales).round().to(torch.int8)
        if not scale_each_token:
            return self.node("DynamicQuantizeMatMul", rotated, levels, scales, "", bias)
        peaks = self.node("ReduceMax", self.node("Abs", rotated), axes=[-1])
        peaks = self.node("Max", peaks, torch.tensor(1e-12))
        scaled = self.node("Div", rotated, peaks)
        product = self.node("DynamicQuantizeMatMul", scaled, levels, scales)
        return self.node("Add", self.node("Mul", product, peaks), bias)

    def compile(self, output: str, keeps_buffers: bool = True) -> OnnxModule:
        """Finish the graph, which cannot be used afterwards.

        Turn `keeps_buffers` off for one of many small graphs, or each would keep its own.
        """
        self._model.graph.output.append(_float_value(output))
        # From a file in memory, as a session that is given the bytes keeps them for good.
        with open(os.memfd_create("onnx"), "wb") as file:
            file.write(self._model.SerializeToString())
            file.flush()
            del self._model  # so that its weights are not in memory a third time
            return OnnxModule(Path(f"/proc/self/fd/{file.fileno()}"), keeps_buffers)

    def save(self, output: str, path: Path) -> None:
        """Finish the graph, and write it to a file, with its weights in a second one beside it.

        ONNX Runtime then maps the weights, and does not hold them twice while it packs them.
        """
        self._model.graph.output.append(_float_value(output))
        weights = f"{path.name}.data"
        onnx.save_model(self._model, str(path), save_as_external_data=True, location=weights)
        del self._model

    def _constant(self, tensor: Tensor) -> str:
        constants = self._model.graph.initializer
        name = f"constant_{len(constants)}"
        constants.append(onnx.numpy_helper.from_array(as_array(tensor), name))
        return name


def _input_names(count: int) -> list[str]:
    return [OnnxGraph.INPUT, *(f"{OnnxGraph.INPUT}_{number}" for number in range(1, count))]


def _float_value(name: str) -> Any:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
