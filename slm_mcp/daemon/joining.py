"""The dashboard's modules as one script. Fetched one by one, they would take most of the page's loading time.

Only the forms that they use are understood: a one-line import, by names or as a whole, and `export` before a
declaration. Any other is left in place, where the browser reports it as a syntax error.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import (?:\* as )?(.+) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)


def script(folder: Path) -> str:
    """Each module runs in a scope of its own, after those that it imports."""
    sources = {path.resolve(): path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.js"))}
    imports = {
        path: {target: (path.parent / target).resolve() for _, target in _IMPORT.findall(source)}
        for path, source in sources.items()
    }
    order = TopologicalSorter({path: targets.values() for path, targets in imports.items()}).static_order()
    names = {path: f"module{number}_{path.stem}" for number, path in enumerate(order)}

    def scoped(path: Path) -> str:
        body = _IMPORT.sub(
            lambda found: f"const {found[1]} = {names[imports[path][found[2]]]};", sources[path]
        )
        exports = ", ".join(_EXPORT.findall(body))
        return f"const {names[path]} = (() => {{\n{_EXPORT.sub('', body)}return {{ {exports} }};\n}})();\n"

    return "\n".join(map(scoped, names))
