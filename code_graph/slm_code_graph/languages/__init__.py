"""A language is a query file (`NAME.scm`) and a little data (`NAME.toml`); docs/code-graph.md has the terms."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

FOLDER = Path(__file__).parent
MANIFEST = "manifest"
_MANIFESTS = frozenset({"go.mod", "Cargo.toml", "package.json", "jsconfig.json"})
_SUFFIXES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c": "c",
    "cpp": "h cc cpp cxx hh hpp hxx",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "kotlin": "kt kts",
    "swift": "swift",
    "scala": "scala sc",
    "bash": "sh bash",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
NAMES = tuple(_SUFFIXES)


@dataclass(frozen=True)
class Language:
    name: str
    grammar: str  # "module:function" in the grammar's wheel
    queries: list[str]
    family: str  # languages of one family can call each other
    # What top-level names belong to: the file, its folder, or the namespace that the file declares.
    unit: Literal["file", "folder", "declared"]
    shapes: dict[str, str]  # node type -> how to read it as an expression
    folder_files: list[str] = field(default_factory=list)  # stems of files that stand for their folder
    constructors: list[str] = field(default_factory=list)
    own_types: list[str] = field(default_factory=list)  # names for the enclosing class
    keywords: dict[str, str] = field(default_factory=dict)  # names that are really another shape
    transparent: list[str] = field(default_factory=list)  # wrappers that pass member access through
    branches: list[str] = field(default_factory=list)  # nodes whose assignments may not have run
    decorators: dict[str, str] = field(default_factory=dict)  # end of a decorator's name -> flag
    blank: str = ""  # text to blank out before parsing
    explicit_self: bool = False
    implicit_self: bool = False
    explicit_exports: bool = False
    extensions: bool = False  # methods may be written outside their class
    open_classes: bool = False  # several files may declare parts of one class
    untyped: bool = False  # parameters without a type take it from the arguments of calls
    overloads: bool = False
    imports_open: bool = False  # importing a namespace brings in all its names


def language_of(path: str) -> str | None:
    """The language of a file, `MANIFEST` for one that says where modules are, else None."""
    name = path.rpartition("/")[2]
    if name in _MANIFESTS or (name.startswith("tsconfig") and name.endswith(".json")):
        return MANIFEST
    stem, _, suffix = name.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if stem else None


@cache
def load(name: str) -> Language:
    return Language(name=name, **_settings(name))


def _settings(name: str) -> dict[str, Any]:
    own = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    base = _settings(own.pop("like")) if "like" in own else {"shapes": {}}
    shapes = {node: shape for shape, nodes in own.get("shapes", {}).items() for node in nodes.split()}
    return base | own | {"shapes": base["shapes"] | shapes}
