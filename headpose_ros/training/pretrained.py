"""Fetches the published weights that training starts from."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

WEIGHTS_FILE = "model.safetensors"


def published_weights(model: str, cache: Path) -> dict[str, Tensor]:
    """Returns those of a model on Hugging Face, which is fetched into `cache` once."""
    if not (file := cache / model / WEIGHTS_FILE).exists():
        hf_hub_download(model, WEIGHTS_FILE, local_dir=file.parent)
    return load_file(file)
