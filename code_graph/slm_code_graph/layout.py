"""What a file's path says about it."""

import re
from functools import lru_cache

from slm_code_graph.languages import Language

FILES = "files:"  # the space in which `#include` and `source` find files by name
PYTHON_PACKAGES = "packages:"  # and the one in which Python packages are found under any source root
_TEST = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?)/|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|[._](?:test|spec)\.\w+$|[a-z0-9](?:Tests?|Spec)\.\w+$"
)

# Where package managers and web projects keep copies of other people's code. Elsewhere, and in Python, a folder
# called `vendor` is as likely to be about vendors.
_VENDORED = re.compile(r"(?:^|(?:^|/)(?:static|assets|public)/(?:.*/)?)vendor/.*(?<!\.py)$")


def is_vendored(path: str) -> bool:
    return _VENDORED.search(path) is not None


@lru_cache(maxsize=4096)
def is_test_path(path: str) -> bool:
    return _TEST.search(path) is not None


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def space_of(path: str, language: Language) -> str:
    """The space of a file's top-level names, before any package declaration extends it."""
    if language.unit == "declared":
        return f"{language.family}:"
    stem = path.rpartition(".")[0].removesuffix(".d")
    if language.unit == "folder" or stem.rpartition("/")[2] in language.folder_files:
        stem = folder_of(path)
    return f"{language.family}:{stem}"
