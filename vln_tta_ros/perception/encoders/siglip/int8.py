"""SigLIP's transformer blocks in int8, on ONNX Runtime."""

import torch
from torch import Tensor, nn

from vln_tta_ros.inference.onnx import OnnxGraph
from vln_tta_ros.perception.encoders.transformer_block import Block


class Int8Blocks(nn.Module):
    """Stands in for a stack of blocks with the tanh GELU, on a CPU. It keeps no float32 weights."""

    def __init__(self, blocks: nn.Module) -> None:
        super().__init__()
        graph = OnnxGraph()
        tokens = graph.INPUT
        for block in blocks.children():
            assert isinstance(block, Block)
            tokens = _add_block(graph, tokens, block)
        self._run = graph.compile(tokens)

    def forward(self, tokens: Tensor) -> Tensor:
        return self._run(tokens)


def _add_block(graph: OnnxGraph, tokens: str, block: Block) -> str:
    stacked = graph.int8_linear(graph.layer_norm(tokens, block.norm1), block.attn["qkv"])
    bounds, last_axis = torch.arange(4)[:, None] * len(block.norm1.weight), torch.tensor([-1])
    queries_keys_values = [
        graph.node("Slice", stacked, bounds[part], bounds[part + 1], last_axis) for part in range(3)
    ]
    attended = graph.node("MultiHeadAttention", *queries_keys_values, num_heads=block.heads)
    tokens = graph.node("Add", tokens, graph.int8_linear(attended, block.attn["proj"]))
    hidden = graph.int8_linear(graph.layer_norm(tokens, block.norm2), block.mlp["fc1"])
    hidden = graph.node("FastGelu", hidden)
    update = graph.int8_linear(hidden, block.mlp["fc2"], scale_each_token=True)
    return graph.node("Add", tokens, update)
