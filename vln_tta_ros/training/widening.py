"""Starting a network from the weights of a narrower one (Net2Net, Chen et al. 2016)."""

import torch
from torch import Tensor, nn

from vln_tta_ros.policies.speaker.model import Speaker

_UNEVENNESS = 0.5


def widened_weights(narrow: nn.Module, wide: nn.Module) -> dict[str, Tensor]:
    """Return weights for `wide` in which each unit of `narrow` is repeated.

    It then computes nearly the same; only its attention is sharper. A tensor that is no whole
    multiple keeps its shape, so that loading refuses it by name.
    """
    shapes = {name: each.shape for name, each in wide.state_dict().items()}
    tables = {f"{name}.weight" for name, m in wide.named_modules() if isinstance(m, nn.Embedding)}
    weights = {}
    for name, tensor in narrow.state_dict().items():
        for axis, (has, needs) in enumerate(zip(tensor.shape, shapes.get(name, ()), strict=False)):
            if needs > has and needs % has == 0:
                repeat = _share_inputs if axis == 1 and name not in tables else _repeat
                tensor = repeat(tensor, needs // has, axis)
        weights[name] = tensor
    if isinstance(wide, Speaker) and isinstance(narrow, Speaker):
        # Its word vectors are also its last layer, whose inputs are thus not shared out.
        share = narrow.words.embedding_dim / wide.words.embedding_dim
        weights |= {name: share * weights[name] for name in ("output.2.weight", "output.2.bias")}
        weights["mention.weight"] = weights["mention.weight"] / share
    return weights


def _repeat(tensor: Tensor, copies: int, axis: int) -> Tensor:
    return tensor.repeat_interleave(copies, axis)


def _share_inputs(weight: Tensor, copies: int, axis: int) -> Tensor:
    """Split each weight among its input's copies. Uneven shares let the copies grow apart."""
    noise = _UNEVENNESS * torch.randn(*weight.shape, copies)
    shares = 1 / copies + noise - noise.mean(-1, keepdim=True)
    return (weight[..., None] * shares).flatten(axis)
