"""This copy of slm, described for the installer."""

import os
import sys
from importlib import metadata
from pathlib import Path

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_installer.product import Product

# Codex and desktop editors hide the shell's variables from the server. These say where data and models are.
_DATA_VARIABLES = ("SLM_HOME", "XDG_DATA_HOME")
_MODEL_VARIABLES = ("HF_HOME", "XDG_CACHE_HOME")


def this_product() -> Product:
    from slm_mcp.operations.catalogue import CATALOGUE

    launcher = _launcher()
    return Product(
        launcher=launcher,
        hook_launcher=launcher.with_stem("slm-hook"),
        python=Path(sys.executable),  # not resolved: a virtual environment's link outlives its Python
        hook_script=Path(link.__file__).with_name("hook.py"),
        home=Path(link.data_folder()) if any(map(os.environ.get, _DATA_VARIABLES)) else None,
        env={name: value for name in _MODEL_VARIABLES if (value := os.environ.get(name))},
        harmless_tools=[
            op.tool_name for op in CATALOGUE.values() if op.tool and op.tool.effect != "destroys"
        ],
        windows=sys.platform == "win32",
    )


def require_lasting() -> None:
    """Refuse to register a copy that `uvx` or `pipx run` keeps in a cache."""
    for folder in Path(sys.prefix).parents:
        if (folder / "CACHEDIR.TAG").exists() and not (folder / "pyvenv.cfg").exists():
            raise SlmError(
                f"this slm runs from the cache {folder}, which can be cleared at any time; "
                "install it with `uv tool install` or `pipx install` and run this again"
            )


def _launcher() -> Path:
    """The `slm` program, wherever the package manager put it."""
    for package in metadata.distributions(name="slm-mcp"):
        for file in package.files or ():
            if file.name in ("slm", "slm.exe"):
                return Path(os.path.abspath(file.locate()))
    raise SlmError("the slm program is not installed; install the package with pipx, uv or pip")
