"""From the authors' checkpoint to a policy."""

import re
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.perception.names import VIT, VIT_END_TO_END
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.folder import check_tensors
from vln_tta_ros.policies.hamt import HamtPolicy, HamtSizes
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tokenizer import read_tokenizer

_PREFIX = "vln_bert."
_HEAD_WIDTH, _MAX_TOKENS, _MAX_STEPS = 64, 60, 15
_RELEASED_VOCABULARY = "google-bert/bert-base-uncased"
_HAMT_ENCODERS = (VIT, VIT_END_TO_END, PRECOMPUTED)
_OTHER_MODELS = {
    "lalayer.": "RecBERT",
    "global_encoder.": "DUET",
    "ref_object.": "HAMT for REVERIE",
}


def import_checkpoint(
    path: Path, encoder: str | None, heads: int | None = None, vocabulary: Path | None = None
) -> Policy:
    tensors = _read_tensors(path)
    for start, model in _OTHER_MODELS.items():
        if any(name.startswith(_PREFIX + start) for name in tensors):
            raise InputError(f"{path}: this is {model}. Only HAMT for R2R can be imported.")
    sizes = _hamt_sizes(path, tensors, heads)
    if encoder is None:
        raise InputError(
            f"{path}: its keys do not tell which view features it expects. "
            f"Add --encoder with one of: {', '.join(_HAMT_ENCODERS)}."
        )
    if encoder not in _HAMT_ENCODERS:
        raise unknown_name("encoder", encoder, _HAMT_ENCODERS)
    tokenizer = read_tokenizer("wordpiece", vocabulary or _released_vocabulary(path, sizes))
    config = PolicyConfig("hamt-r2r", "wordpiece", encoder, _MAX_TOKENS, _MAX_STEPS, asdict(sizes))
    policy = HamtPolicy(config, tokenizer)
    check_tensors(path, tensors, policy.state_dict(prefix=_PREFIX))
    if len(tokenizer.vocabulary) != sizes.vocabulary:
        raise InputError(
            f"{path}: {_PREFIX}embeddings.word_embeddings.weight has {sizes.vocabulary} rows, "
            f"but the vocabulary has {len(tokenizer.vocabulary)} tokens. Give its own with --vocab."
        )
    policy.load_state_dict({name.removeprefix(_PREFIX): value for name, value in tensors.items()})
    return policy.eval()


def _read_tensors(path: Path) -> dict[str, Tensor]:
    remedy = "Give a fine-tuned checkpoint, which the authors name best_val_unseen."
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {remedy}") from error
    except Exception as error:  # the unpickler fails in many ways on a foreign file
        raise InputError(
            f"{path}: damaged, or not a PyTorch file of tensors and plain data alone "
            f"({type(error).__name__}). {remedy}"
        ) from error
    for key in ("vln_bert", "state_dict"):
        stored = stored.get(key) if isinstance(stored, dict) else None
    if not isinstance(stored, dict) or not all(isinstance(v, Tensor) for v in stored.values()):
        raise InputError(f"{path}: has no tensors under vln_bert and state_dict. {remedy}")
    return {str(name).removeprefix("module."): value for name, value in stored.items()}


def _hamt_sizes(path: Path, tensors: dict[str, Tensor], heads: int | None) -> HamtSizes:
    """Each size is the commonest among the tensors that show it, so that the odd one is named."""

    def size(pattern: str, axis: int) -> int:
        matching = [value for name, value in tensors.items() if re.search(pattern, name)]
        found = [value.shape[axis] for value in matching if value.dim() > axis]
        return max(found, key=found.count, default=1)

    def layers(start: str) -> int:
        numbered = (re.match(re.escape(_PREFIX + start) + r"(\d{1,2})\.", name) for name in tensors)
        return 1 + max((int(match[1]) for match in numbered if match), default=0)

    if not any(name.startswith(f"{_PREFIX}hist_embeddings.") for name in tensors):
        raise InputError(
            f"{path}: has no {_PREFIX}hist_embeddings.* tensors, so it is not HAMT. "
            f"Its first keys are: {', '.join(list(tensors)[:3])}."
        )
    width = size(r"LayerNorm\.weight", 0)
    if heads is None and width % _HEAD_WIDTH:
        raise InputError(f"{path}: its width of {width} is not the released one. Add --heads N.")
    return HamtSizes(
        width=width,
        heads=width // _HEAD_WIDTH if heads is None else heads,
        feed_forward=size(r"inter(mediate)?\.dense\.weight", 0),
        vocabulary=size(r"word_embeddings\.weight", 0),
        positions=size(r"\.embeddings\.position_embeddings\.weight", 0),
        feature_width=size(r"img_linear\.weight", 1),
        step_rows=max(_MAX_STEPS, size(r"hist_embeddings\.position_embeddings\.weight", 0)),
        text_layers=layers("encoder.layer."),
        panorama_layers=layers("hist_embeddings.pano_encoder.layer."),
        cross_layers=layers("encoder.x_layers."),
    )


def _released_vocabulary(path: Path, sizes: HamtSizes) -> Path:
    if sizes.vocabulary != HamtSizes.vocabulary:
        raise InputError(
            f"{path}: {_PREFIX}embeddings.word_embeddings.weight is missing, or has not the "
            f"{HamtSizes.vocabulary} rows of BERT's vocabulary. Give its own with --vocab."
        )
    try:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(_RELEASED_VOCABULARY, "vocab.txt"))
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"The vocab.txt of {_RELEASED_VOCABULARY} cannot be downloaded "
            f"({type(error).__name__}). Give a copy with --vocab."
        ) from error
