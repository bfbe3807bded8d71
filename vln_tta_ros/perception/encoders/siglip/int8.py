"""SigLIP's transformer blocks in int8, on ONNX Runtime."""

from functools import partial, reduce
from pathlib import Path

import torch
from torch import nn

from vln_tta_ros.inference.onnx import OnnxGraph
from vln_tta_ros.perception.encoders.siglip.model import ImageTower, TextTower
from vln_tta_ros.perception.encoders.transformer_block import Block


def save_blocks(tower: ImageTower | TextTower, path: Path) -> None:
    """Write a float tower's blocks to a file, as an int8 graph."""
    graph = OnnxGraph()
    graph.save(_add_blocks(graph, tower), path)


def quantise(tower: ImageTower | TextTower) -> None:
    """Replace the blocks of a tower on the CPU with an int8 graph, and free their weights."""
    graph = OnnxGraph()
    output = _add_blocks(graph, tower)
    # The other weights are copied first, so that the mapped checkpoint leaves the memory.
    tower.blocks = nn.Identity()
    tower.load_state_dict({n: t.clone() for n, t in tower.state_dict().items()}, assign=True)
    tower.blocks = graph.compile(output)


def _add_blocks(graph: OnnxGraph, tower: ImageTower | TextTower) -> str:
    return reduce(partial(_add_block, graph), list(tower.blocks.children()), graph.INPUT)


def _add_block(graph: OnnxGraph, tokens: str, block: nn.Module) -> str:
    assert isinstance(block, Block) and block.gelu == "tanh"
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
