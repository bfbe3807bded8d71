"""Files of the Hugging Face hub. Once one is cached, the network is not asked again."""

from pathlib import Path

from vln_tta_ros.core.errors import InputError


def hub_file(model: str, name: str, remedy: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"The {name} of '{model}' cannot be downloaded ({type(error).__name__}). {remedy}"
        ) from error
