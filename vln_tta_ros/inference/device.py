"""Choosing the torch device, and limiting its memory."""

import torch

from vln_tta_ros.core.errors import InputError


def prepare_device(name: str, threads: int) -> torch.device:
    """Return the device for auto, cpu or cuda, and set the process's thread count."""
    torch.set_num_threads(threads)
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"The device is 'cuda', but torch {torch.__version__} finds no GPU. "
            "Install a CUDA build of torch, or choose 'cpu'."
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def limit_gpu_memory(device: torch.device, share: float) -> None:
    """Limit this process to a share of the GPU's memory."""
    if device.type == "cuda" and share < 1:
        torch.cuda.set_per_process_memory_fraction(share)


def release_gpu_memory() -> None:
    """Return torch's cached GPU memory to the system. Without a GPU it does nothing."""
    torch.cuda.empty_cache()
