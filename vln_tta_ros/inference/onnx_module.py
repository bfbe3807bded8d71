"""Running an ONNX graph as a torch module.

Only the CPU's paths may import this, as ONNX Runtime's wheel crashes on import on some Jetsons.
"""

import os
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; Linux wheels have it on by default

import onnxruntime

RUNTIME_VERSION: str = onnxruntime.__version__


class OnnxModule(nn.Module):
    """Runs the graph in a file on CPU tensors, with as many threads as torch has."""

    def __init__(self, path: Path, keeps_buffers: bool = True) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.enable_cpu_mem_arena = options.enable_mem_pattern = keeps_buffers
        options.intra_op_num_threads = torch.get_num_threads()
        # Idle threads would otherwise keep cores busy that Nav2 needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def forward(self, *tensors: Tensor) -> Tensor:
        inputs = dict(zip(self._inputs, map(as_array, tensors), strict=True))
        return torch.from_numpy(self._session.run(None, inputs)[0])


def as_array(tensor: Tensor) -> NDArray[Any]:
    """Return a CPU tensor as ONNX takes it."""
    return tensor.detach().contiguous().numpy()
