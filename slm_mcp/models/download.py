"""A model's published files, from the Hugging Face cache where they are whole, else from the hub."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError
from tqdm import tqdm

from slm_mcp.models.fetch import ModelError

WEIGHTS = "model.safetensors"
REQUIRED = ("config.json", "tokenizer.json", WEIGHTS)
SETTINGS = ("*.json", "*/model.safetensors")  # the latter are the small heads that follow some encoders
_LONGEST_WAIT = 86_400  # seconds

# Revision and SHA-256 of the weights, for the models that the ranker was measured with.
PINNED = {
    "sentence-transformers/all-MiniLM-L12-v2": (
        "a50ef00143b4d5391434df20ae11632588ac25be",
        "d2d541e5f101695ae495eacd867a8d025ecfe8f9674fb23aa6cf93cdb60a5542",
    ),
    "sentence-transformers/all-MiniLM-L6-v2": (
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
    "intfloat/e5-small-v2": (
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": (
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    ),
}


class _Reporter(tqdm):  # type: ignore[type-arg]
    """Reports bytes on standard output, where the parent process reads them."""

    def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
        super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        print("progress", int(self.n), int(self.total or self.n), flush=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def configure_hub() -> None:
    constants.HF_HUB_DISABLE_TELEMETRY = True  # it would tell the hub which assistant is running
    # A timeout of years, as set for a mirror, overflows in the HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_WAIT)


def download(name: str, afresh: bool) -> Path:
    """The folder that holds the files of the hub model `name`."""
    configure_hub()
    revision, _ = PINNED.get(name, (None, None))
    if revision and not afresh:
        with suppress(EntryNotFoundError):
            paths = [
                hf_hub_download(name, file, revision=revision, local_files_only=True) for file in REQUIRED
            ]
            return Path(paths[0]).parent
    try:
        weights = hf_hub_download(
            name, WEIGHTS, revision=revision, force_download=afresh, tqdm_class=_Reporter
        )
        snapshot_download(name, revision=revision, force_download=afresh, allow_patterns=list(SETTINGS))
    except (EntryNotFoundError, httpx2.HTTPError, OSError, ValueError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].partition(". ")[0]
        raise ModelError(
            f"the download failed ({cause}); check the name and the network, or name a folder that holds it."
        ) from error
    return Path(weights).parent
