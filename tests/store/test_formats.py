import json
import tarfile
from pathlib import Path

import pytest

from tests.store.formats.build import contents

SAVED = sorted(Path(__file__).with_name("formats").glob("*.tar.xz"))


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.name)
def test_a_store_of_each_format_opens_whole(slm, saved):
    with tarfile.open(saved) as archive:
        archive.extractall(slm.home, filter="data")
    expected = json.loads((slm.home / "expected.json").read_text())
    slm.project, slm.now = Path.home(), 1_800_000_000
    found = contents(slm)
    for then, now in zip(expected.pop("memories"), found.pop("memories"), strict=True):
        assert then.items() <= now.items()
    assert found == expected
    assert slm("audit").ok
    assert slm("remember", text="Staging listens on port 7000", key="port").replaced
