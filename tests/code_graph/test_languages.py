"""Each line of a fixture must have exactly the calls that its `-> Name` comment lists, and no others."""

import pytest

from slm_code_graph import languages
from slm_code_graph.facts import Link
from tests.code_graph.projects import FIXTURES, fixture_files

NAMES = sorted(path.stem for path in FIXTURES.glob("*.txt"))


def test_every_language_has_a_fixture():
    covered = {languages.language_of(path) for name in NAMES for path in fixture_files(name)}
    assert covered >= set(languages.NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_calls_are_exactly_those_marked(graph_of, name):
    files = fixture_files(name)
    wrong = []
    with graph_of(files).view() as view:
        assert view.summary().problems == {}
        for path, content in files.items():
            calls = view.outgoing([symbol.id for symbol in view.in_file(path)], Link.CALL)
            for number, line in enumerate(content.splitlines(), 1):
                expected = line.replace("# ->", "// ->").partition("// ->")[2].split()
                found = [use.symbol.qualified for use in calls if use.line == number]
                if sorted(found) != sorted(expected):
                    wrong.append(f"{path}: {line.strip()} gave {found}")
    assert not wrong, "\n".join(wrong)
