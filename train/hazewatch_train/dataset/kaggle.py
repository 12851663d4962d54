"""Fetching the O-HAZE patches from Kaggle."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from hazewatch.errors import HazewatchError

HANDLE = "ekojsalim/ohaze-patches"


def fetch(out: Path | None = None) -> Path:
    """Into `out`, or into kagglehub's cache. A finished download is not repeated."""
    with redirect_stdout(sys.stderr):  # where its log then goes
        import kagglehub
        from kagglehub import exceptions

        refusals = (exceptions.CredentialError, exceptions.UnauthenticatedError)
        failures = (exceptions.BackendError, exceptions.NotFoundError, exceptions.DataCorruptionError)
        try:
            return Path(kagglehub.dataset_download(HANDLE, output_dir=str(out) if out else None))
        except FileExistsError as error:
            raise HazewatchError(f"{out} already holds other files; give an empty or new --out") from error
        except (OSError, ValueError, *refusals, *failures) as error:
            cause = " ".join(str(error).split())[:160] or type(error).__name__
            raise HazewatchError(
                f"cannot fetch {HANDLE} from Kaggle ({cause}); check the network, "
                "and set KAGGLE_API_TOKEN if Kaggle asks for a login"
            ) from error
