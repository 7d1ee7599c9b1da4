"""Which module an import names, by each language family's own rules."""

import posixpath
import re
import sys
from collections.abc import Iterator

from slm_code_graph import languages
from slm_code_graph.facts import ITSELF, Facts, symbol_id
from slm_code_graph.layout import FILES, PYTHON_PACKAGES, folder_of, space_of
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.values import NOTHING, Kind, Value, Values

_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")


def find_module(catalogue: Catalogue, importer: Facts, name: str) -> Values:
    return catalogue.remember((importer.path, name), lambda: _find(catalogue, importer, name))


def _find(catalogue: Catalogue, importer: Facts, name: str) -> Values:
    language = languages.load(importer.language)
    if language.family not in _CANDIDATES:
        return _by_file_name(catalogue, importer.path, name, language.family)
    for candidate in _CANDIDATES[language.family](catalogue, importer.path, name):
        space = f"{language.family}:{candidate}"
        is_namespace_package = language.family == "python" and catalogue.has_namespace(space)
        if is_namespace_package or catalogue.paths_binding(space, ITSELF):
            return (Value(Kind.MODULE, space),)
    return NOTHING if name.startswith(".") else (Value(Kind.FOREIGN, name.rpartition(".")[2]),)


def nearest(paths: list[str], origin: str) -> list[str]:
    """Of several files that offer the same name, those that share the most folders with `origin`."""
    if len(paths) < 2:
        return paths
    folders = origin.split("/")[:-1]
    shared = [len(posixpath.commonprefix([folders, path.split("/")[:-1]])) for path in paths]
    most = max(shared)
    return [path for path, count in zip(paths, shared, strict=True) if count == most]


def _ancestors(path: str) -> Iterator[str]:
    while path:
        path = folder_of(path)
        yield path


def _join(*parts: str) -> str:
    joined = posixpath.normpath(posixpath.join(*parts))
    return "" if joined == "." else joined


def _aliased(catalogue: Catalogue, origin: str, space: str, name: str) -> Iterator[str]:
    for path in nearest(catalogue.paths_binding(space, name), origin):
        facts = catalogue.facts(path)
        if (space, name) in facts.bindings:
            yield facts.expressions[facts.bindings[space, name]][1]


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a slashed name into a head and the rest, longest head first."""
    parts = name.split("/")
    for cut in range(len(parts), 0, -1):
        yield "/".join(parts[:cut]), "/".join(parts[cut:])


def _python(catalogue: Catalogue, path: str, name: str) -> Iterator[str]:
    relative = name.lstrip(".").replace(".", "/")
    if dots := len(name) - len(name.lstrip(".")):
        yield _join(folder_of(path), *[".."] * (dots - 1), relative)
        return

    def is_package(folder: str) -> bool:
        offering = catalogue.paths_binding(f"python:{folder}", ITSELF)
        return any(folder_of(found) == folder for found in offering)

    top = relative.partition("/")[0]
    is_standard = top in sys.stdlib_module_names
    for root in _ancestors(path):
        # A plain folder called `json` does not hide the standard library's module.
        hides = not is_standard or catalogue.paths_binding(f"python:{_join(root, top)}", ITSELF)
        if hides and not is_package(root):
            yield _join(root, relative)
    if not is_standard:
        packages = [
            p
            for p in catalogue.paths_binding(PYTHON_PACKAGES, top)
            if not is_package(folder_of(folder_of(p)))
        ]
        yield from (_join(folder_of(folder_of(found)), relative) for found in nearest(packages, path))
        yield _join("src", relative)


def _javascript(catalogue: Catalogue, path: str, name: str) -> Iterator[str]:
    for target in _script_targets(catalogue, path, name):
        yield from (target, _SCRIPT_SUFFIX.sub("", target), _join(target, "index"))


def _script_targets(catalogue: Catalogue, path: str, name: str) -> Iterator[str]:
    if name.startswith("."):
        yield _join(folder_of(path), name)
        return
    patterns = [(name, ""), *((f"{head}/*", rest) for head, rest in _splits(name) if rest), ("*", name)]
    for folder in _ancestors(path):
        for pattern, rest in patterns:
            for target in _aliased(catalogue, path, f"js::{folder}/", pattern):
                yield _join(target.replace("*", rest))
    for package, rest in _splits(name):
        for folder in _aliased(catalogue, path, "js::", package):
            yield from (_join(folder, inner, rest) for inner in ("src", "", "lib"))


def _go(catalogue: Catalogue, path: str, name: str) -> Iterator[str]:
    for module, rest in _splits(name):
        for space in _aliased(catalogue, path, "go::", module):
            yield _join(space.removeprefix("go:"), rest)


def _rust(catalogue: Catalogue, path: str, name: str) -> Iterator[str]:
    own = space_of(path, languages.load("rust")).removeprefix("rust:")
    if name != "crate":  # `mod name;`
        yield from (_join(own, name), _join(folder_of(path), name))
        return
    for folder in _ancestors(path):
        if any(p.endswith(("lib.rs", "main.rs")) for p in catalogue.paths_binding(f"rust:{folder}", ITSELF)):
            yield folder
    yield own


def _by_file_name(catalogue: Catalogue, origin: str, name: str, family: str) -> Values:
    name += ".rb" if family == "ruby" and not name.endswith(".rb") else ""
    offered = catalogue.paths_binding(FILES, name.rpartition("/")[2])
    ending = "/" + "/".join(p for p in name.split("/") if p not in (".", "..") and "$" not in p)
    paths = [path for path in offered if path == _join(folder_of(origin), name)]
    paths = paths or nearest([path for path in offered if f"/{path}".endswith(ending)], origin)
    if len(paths) != 1:
        return NOTHING
    module = catalogue.facts(paths[0]).definitions[symbol_id(paths[0])]
    return (Value(Kind.MODULE, module.space, module),)


_CANDIDATES = {"python": _python, "js": _javascript, "go": _go, "rust": _rust}
