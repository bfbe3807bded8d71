"""Loading SigLIP's towers, and the cache of their int8 graphs, with a tiny random checkpoint."""

import os
import subprocess
import sys

import pytest
import safetensors.torch
import tokenizers
import torch

from vln_tta_ros.perception.encoders.siglip import int8
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.storage import files

WIDTH = 32
SIZES = {"hidden_size": WIDTH, "intermediate_size": 64, "num_hidden_layers": 1}
SIZES |= {"num_attention_heads": 2, "image_size": 32, "vocab_size": 5}
IMAGES = torch.linspace(-1, 1, 3 * 32 * 32).reshape(1, 3, 32, 32)


def save_weights(folder, vision_seed):
    tensors = {"logit_scale": torch.ones(1)}

    def add(name, *shape, has_bias=True):
        tensors[f"{name}.weight"] = torch.randn(shape) / 4
        if has_bias:
            tensors[f"{name}.bias"] = torch.randn(shape[0]) / 4

    def add_mlp(name):
        add(f"{name}.mlp.fc1", 64, WIDTH)
        add(f"{name}.mlp.fc2", WIDTH, 64)

    for tower, seed, positions in (("text_model", 0, 64), ("vision_model", vision_seed, 4)):
        torch.manual_seed(seed)
        add(f"{tower}.embeddings.position_embedding", positions, WIDTH, has_bias=False)
        block = f"{tower}.encoder.layers.0"
        for part in ("q", "k", "v", "out"):
            add(f"{block}.self_attn.{part}_proj", WIDTH, WIDTH)
        add(f"{block}.layer_norm1", WIDTH)
        add(f"{block}.layer_norm2", WIDTH)
        add_mlp(block)
    torch.manual_seed(0)
    add("text_model.embeddings.token_embedding", 5, WIDTH, has_bias=False)
    add("text_model.final_layer_norm", WIDTH)
    add("text_model.head", WIDTH, WIDTH)
    add("vision_model.embeddings.patch_embedding", WIDTH, 3, 16, 16)
    add("vision_model.post_layernorm", WIDTH)
    add("vision_model.head.layernorm", WIDTH)
    add_mlp("vision_model.head")
    tensors["vision_model.head.probe"] = torch.randn(1, 1, WIDTH)
    attention = torch.nn.MultiheadAttention(WIDTH, 2).state_dict()
    tensors |= {f"vision_model.head.attention.{key}": value for key, value in attention.items()}
    safetensors.torch.save_file(tensors, folder / "model.safetensors")


def save_tokenizer(folder, pads):
    words = {"<pad>": 0, "</s>": 1, "?": 2, "red": 3, "sofa": 4}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    if pads:
        tokenizer.enable_padding(pad_id=0, length=64)
    tokenizer.save(str(folder / "tokenizer.json"))


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "model"
    folder.mkdir()
    config = {"model_type": "siglip", "text_config": SIZES, "vision_config": SIZES}
    files.write_json(folder / "config.json", config)
    save_weights(folder, vision_seed=1)
    save_tokenizer(folder, pads=False)
    return folder


def outputs(model, in_int8=True):
    siglip = SiglipCheckpoint(str(model))
    image = siglip.image_tower(in_int8)
    pooled = image.head(image(IMAGES)[0], torch.ones(1, 4, dtype=torch.bool))
    return torch.cat([pooled, siglip.embed_texts(["red sofa"], siglip.text_tower(in_int8))])


def test_a_warm_start_converts_nothing_and_gives_the_same_vectors(model, monkeypatch):
    cold = outputs(model)
    assert 0 < (cold - outputs(model, in_int8=False)).abs().max() < 0.03
    monkeypatch.delattr(int8, "save_blocks")
    assert torch.equal(outputs(model), cold)


@pytest.mark.parametrize("name", ["blocks.onnx", "blocks.onnx.data", "manifest.json"])
@pytest.mark.parametrize("damage", ["cut short", "zeroed", "removed"])
def test_a_damaged_cache_is_built_again(model, tmp_path, name, damage):
    whole = outputs(model)
    for path in list(tmp_path.glob(f"cache/*/*/{name}")):
        data = path.read_bytes()
        path.unlink()
        if damage != "removed":
            path.write_bytes(data[:100] if damage == "cut short" else bytes(len(data)))
    assert torch.equal(outputs(model), whole)


def test_a_fine_tuned_image_tower_does_not_get_the_old_graph(model):
    fingerprint = SiglipCheckpoint(str(model)).fingerprint
    os.utime(model / "model.safetensors", (0, 0))
    outputs(model)
    save_weights(model, vision_seed=2)
    assert SiglipCheckpoint(str(model)).fingerprint == fingerprint
    assert (outputs(model) - outputs(model, in_int8=False)).abs().max() < 0.03


def test_a_cache_that_cannot_be_written_only_costs_time(model, monkeypatch, caplog):
    cached = outputs(model)
    monkeypatch.setenv("XDG_CACHE_HOME", str(model / "config.json"))
    torch.testing.assert_close(outputs(model), cached)
    assert "quantised again next time" in caplog.text


@pytest.mark.parametrize(("pads", "pad_id"), [(False, 1), (True, 0)], ids=["SigLIP", "SigLIP 2"])
def test_a_text_is_padded_as_its_tokenizer_says_and_keeps_its_end(model, pads, pad_id):
    save_tokenizer(model, pads)
    short, long = SiglipCheckpoint(str(model))._tokenize(["red sofa", "red " * 99], 64).tolist()
    assert short == [3, 4, 1] + [pad_id] * 61
    assert long == [3] * 63 + [1]


@pytest.mark.slow
def test_a_gpu_needs_no_onnx_runtime_and_a_warm_start_no_slow_import(model):
    outputs(model)
    program = f"""
import sys
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.perception.encoders.image_model import ImageModel
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
import vln_tta_ros.adapter.learner, vln_tta_ros.navigator.agent
siglip = SiglipCheckpoint({str(model)!r})
siglip.embed_texts(["sofa"], siglip.text_tower().half())
# The device "meta" stands for a GPU: it is no CPU, and needs no hardware.
ImageModel(EncoderOptions({str(model)!r}, "meta"))._text_tower
assert "onnxruntime" not in sys.modules
siglip.image_tower(int8=True), siglip.text_tower(int8=True)
assert not {{"onnx", "torch._dynamo"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
