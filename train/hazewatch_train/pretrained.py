"""Published weights, from Hugging Face."""

from typing import Any

from hazewatch.errors import HazewatchError


def download_weights(repository: str) -> dict[str, Any]:
    """Return the repository's arrays by name. They are fetched once, and cached by huggingface_hub."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    try:
        path = hf_hub_download(repository, "model.safetensors")
    except OSError as error:
        raise HazewatchError(
            f"cannot download {repository} from huggingface.co ({type(error).__name__}); "
            "check the network, or use a recipe that needs no download"
        ) from error
    return dict(load_file(path))
