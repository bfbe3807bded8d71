"""A pretrained model's files, from a folder or the Hugging Face hub."""

from pathlib import Path

from vln_tta_ros.core.errors import InputError

ENCODER_REMEDY = "Check the network, or name a folder that holds a copy with encoder_weights."


def model_file(source: str, name: str, remedy: str = ENCODER_REMEDY) -> Path:
    """Return one file of the model that `source` names: a folder, or a name on the hub.

    A download shows a progress bar. Once a file is cached, the network is not asked again.
    """
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder / name
    if source.startswith(("/", ".", "~")):
        raise InputError(f"{folder}: is not a folder. Name the folder that holds the model.")
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(source, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(source, name))
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"The {name} of '{source}' cannot be downloaded ({type(error).__name__}). {remedy}"
        ) from error
