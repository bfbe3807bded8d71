import re

import numpy as np
import safetensors.torch
import torch
from torch import nn

from vln_tta_ros.perception.encoders.vit.crops import crop_views
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.perception.encoders.vit.weights import load_vit


def test_a_crop_spans_about_55_degrees_each_way():
    degrees = np.arange(3600) / 10 - 180
    ramp = np.clip(128 + 4 * degrees, 0, 255).astype(np.uint8)
    panorama = np.dstack([*np.meshgrid(ramp, ramp[900:2700]), np.zeros((1800, 3600), np.uint8)])
    crop = crop_views(panorama, 0.0)[12].astype(float)
    assert crop.shape == (224, 224, 3)
    spans = (crop[112, -1, 0] - crop[112, 0, 0]) / 4, (crop[-1, 112, 1] - crop[0, 112, 1]) / 4
    np.testing.assert_allclose(spans, 55, atol=0.6)


def test_a_block_equals_torchs_own_layer():
    block = Vit(128, 1).blocks[0]
    layer = nn.TransformerEncoderLayer(
        128, 2, 512, 0, "gelu", 1e-6, batch_first=True, norm_first=True
    )
    names = {
        "attn.qkv.": "self_attn.in_proj_",
        "attn.proj": "self_attn.out_proj",
        "mlp.fc": "linear",
    }
    pattern = "|".join(names)
    layer.load_state_dict(
        {re.sub(pattern, lambda m: names[m[0]], k): t for k, t in block.state_dict().items()}
    )
    tokens = torch.randn(2, 5, 128)
    torch.testing.assert_close(block(tokens), layer(tokens))


def test_weights_in_the_hubs_names_load(tmp_path):
    ours = Vit(8, 1).state_dict()
    layer = "vit.encoder.layer.0"
    names = {
        "cls_token": "vit.embeddings.cls_token",
        "pos_embed": "vit.embeddings.position_embeddings",
        "patch_embed.proj": "vit.embeddings.patch_embeddings.projection",
        "blocks.0.norm1": f"{layer}.layernorm_before",
        "blocks.0.norm2": f"{layer}.layernorm_after",
        "blocks.0.attn.proj": f"{layer}.attention.output.dense",
        "blocks.0.mlp.fc1": f"{layer}.intermediate.dense",
        "blocks.0.mlp.fc2": f"{layer}.output.dense",
        "norm": "vit.layernorm",
    }
    theirs = {"classifier.bias": torch.zeros(3)}
    for name, tensor in ours.items():
        if "qkv" in name:
            for part, rows in zip(("query", "key", "value"), tensor.chunk(3), strict=True):
                theirs[f"{layer}.attention.attention.{part}.{name.split('.')[-1]}"] = rows.clone()
        else:
            theirs[re.sub(f"^({'|'.join(names)})", lambda m: names[m[0]], name)] = tensor
    safetensors.torch.save_file(theirs, tmp_path / "model.safetensors")
    torch.testing.assert_close(
        load_vit("vit-b16", tmp_path / "model.safetensors").state_dict(), ours
    )
