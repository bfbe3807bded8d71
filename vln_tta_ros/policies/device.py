"""Where the networks run."""

import torch

from vln_tta_ros.core.errors import InputError


def prepare_device(name: str, threads: int) -> torch.device:
    """`name` is auto, cpu or cuda. The thread count holds for the whole process."""
    torch.set_num_threads(threads)
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"The device is 'cuda', but torch {torch.__version__} finds no GPU. "
            "Install a CUDA build of torch, or choose 'cpu'."
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
