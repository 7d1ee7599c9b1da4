import sys
from pathlib import Path

import pytest

from slm_installer.editors import known_editors
from slm_installer.product import Product


@pytest.fixture
def editors(tmp_path):
    return {editor.name: editor for editor in known_editors(tmp_path, {}, "linux")}


@pytest.fixture
def product():
    tools = Path("/opt/Test Üser's tools")
    return Product(
        launcher=tools / "bin/slm",
        hook_launcher=tools / "bin/slm-hook",
        python=Path(sys.executable),
        hook_script=tools / "lib/slm_hooks/hook.py",
        harmless_tools=("recall", "remember"),
    )
