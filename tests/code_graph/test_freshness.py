import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from slm_code_graph import freshness
from slm_code_graph.errors import StillIndexing
from slm_code_graph.graph import MAX_INLINE_FILES, CodeGraph
from slm_code_graph.sources import MAX_BYTES
from tests.code_graph.projects import FIXTURES, SHOP, callers, contents, edit, fixture_files, write
from tests.sandbox import PATIENCE, git, repository

USER = "from shop.prices import vat_rate\n\n\ndef total():\n    return vat_rate()\n"


@pytest.fixture(params=["notified", "polled"])
def graph(request, graph_of, monkeypatch):
    if request.param == "polled":
        monkeypatch.setattr(freshness, "_is_local", lambda root: False)
    made = graph_of(SHOP | {"total.py": USER})
    assert callers(made, "vat_rate") == ["total"]
    return made


def fresh_build(graph, database):
    with closing(CodeGraph(graph.root, database)) as fresh:
        return contents(fresh)


def test_an_edit_that_keeps_size_and_time_is_seen(graph):
    file = graph.root / "total.py"
    before = file.stat()
    edit(file, "total", "tally")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert callers(graph, "vat_rate") == ["tally"]


def test_a_branch_switch_is_followed_and_a_nested_worktree_is_left_out(graph):
    root = repository(graph.root)
    git(root, "add", ".")
    git(root, "commit", "-qm", "One")
    git(root, "checkout", "-qb", "other")
    git(root, "mv", "total.py", "shop/sums.py")
    edit(root / "shop/sums.py", "total", "summed")
    git(root, "commit", "-qam", "Two")
    assert callers(graph, "vat_rate") == ["summed"]
    git(root, "checkout", "-q", "main")
    git(root, "worktree", "add", "-q", "trees/other", "other")
    assert callers(graph, "vat_rate") == ["total"]


def test_ignore_rules_apply_as_they_change(graph):
    write(graph.root, {".gitignore": "total.py\n", "node_modules/x.py": USER})
    assert callers(graph, "vat_rate") == []
    write(graph.root, {".gitignore": "other.py\n"})
    assert callers(graph, "vat_rate") == ["total"]


def test_a_folder_can_be_replaced_by_another_of_its_name(graph):
    shutil.rmtree(graph.root / "shop")
    write(graph.root, {"shop/prices.py": "def vat_rate():\n    return 7\n"})
    assert callers(graph, "vat_rate") == ["total"]
    write(graph.root, {"shop/more.py": USER.replace("total", "more")})
    assert callers(graph, "vat_rate") == ["more", "total"]


def test_unusable_files_are_counted_and_the_rest_is_read(graph_of):
    graph = graph_of(
        {
            "broken.py": "def fine():\n    other()\n\ndef other():\n    pass\n\ndef broken(:\n",
            "blob.c": b"\x7fELF\0\0",
            "bundle.js": "function a(){};" * 500,
            "huge.py": "x = 1\n" * (MAX_BYTES // 5),
            "static/js/vendor/lib.js": "function a() {}",
            "vendor/models.py": "class Vendor: pass",
            "deep.py": "x = " + "[\n" * 3000 + "]\n" * 3000,
        }
    )
    (graph.root / "loop").symlink_to(graph.root)
    assert callers(graph, "other") == ["fine"]
    with graph.view() as view:
        problems = [view.problem(path) for path in ("broken.py", "blob.c", "bundle.js", "huge.py")]
        assert problems == ["syntax errors", "binary", "minified", "too large"]
        assert (view.problem("static/js/vendor/lib.js"), view.problem("vendor/models.py")) == ("vendored", "")
        assert sum(view.summary().problems.values()) >= 4


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("latin-1", "\r")]
)
def test_encodings_and_line_ends_change_no_call(graph_of, encoding, newline):
    source = "# café\ndef a():\n    pass\ndef b():\n    a()\n".replace("\n", newline)
    with graph_of({"m.py": source.encode(encoding)}).view() as view:
        assert view.calls() == [("m.py", 4, "m.py", 2)]


def test_a_file_that_is_mostly_commented_out_is_read(graph_of):
    source = "def a():\n    pass\n" + "# a()\n" * 150_000 + "def b():\n    a()\n"
    with graph_of({"m.py": source}).view() as view:
        assert view.calls() == [("m.py", 150_003, "m.py", 1)]


def test_a_suffix_may_be_in_capitals(graph_of):
    assert callers(graph_of({"OLD.PY": "def a():\n    pass\ndef b():\n    a()\n"}), "a") == ["b"]


def test_a_large_build_runs_in_the_background_and_equals_small_updates(graph_of):
    files = SHOP | {f"use{number}.py": USER for number in range(MAX_INLINE_FILES)}
    large, small = graph_of(files), graph_of(SHOP)
    with pytest.raises(StillIndexing), large.view(0):
        pass
    contents(small)
    write(small.root, {path: text for path, text in files.items() if path not in SHOP})
    assert contents(large) == contents(small)


def test_a_view_in_use_does_not_hold_up_a_caller_who_cannot_wait(graph):
    def glance():
        with graph.view(0.01):
            pass

    with ThreadPoolExecutor(1) as pool, graph.view():
        assert isinstance(pool.submit(glance).exception(PATIENCE), StillIndexing)


def test_a_damaged_database_is_rebuilt(graph_of, tmp_path):
    graph = graph_of(SHOP)
    (tmp_path / "damaged.db").write_bytes(b"not a database" * 500)
    assert fresh_build(graph, tmp_path / "damaged.db") == contents(graph)


def mutate(root, originals, chance):
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    action = chance.choice(["cut", "swap", "swap", "copy", "move", "folder", "delete", "restore", "restore"])
    if action == "restore" or not paths:
        return write(root, dict([chance.choice(sorted(originals.items()))]))
    file = chance.choice(paths)
    text = file.read_text(encoding="utf-8")
    words, lines = re.findall(r"\w+", text) or ["x"], text.splitlines(keepends=True) or [""]
    target = chance.choice(paths).parent / chance.choice([file.name, chance.choice(words) + file.suffix])
    if action == "cut":
        del lines[chance.randrange(len(lines))]
        file.write_text("".join(lines), encoding="utf-8")
    elif action == "swap":
        swapped = re.sub(
            rf"\b{chance.choice(words)}\b", chance.choice(words), text, count=chance.randrange(2)
        )
        file.write_text(swapped, encoding="utf-8")
    elif action == "copy":
        target.write_text(text, encoding="utf-8")
    elif action == "move":
        file.replace(target)
    elif action == "delete":
        file.unlink()
    elif file.parent != root:
        file.parent.rename(root / f"moved{chance.getrandbits(32)}")
    return None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("language", sorted(path.stem for path in FIXTURES.glob("*.txt")))
def test_after_any_edits_moves_and_deletes_the_graph_equals_a_fresh_build(
    graph_of, tmp_path, monkeypatch, language, seed
):
    monkeypatch.setattr("slm_code_graph.graph.MAX_INLINE_FILES", 100)  # a process for each build is too slow
    originals, chance = fixture_files(language), random.Random(f"{language} {seed}")
    graph = graph_of(originals)
    assert contents(graph)["edges"]
    for step in range(10):
        for _ in range(chance.randint(1, 2)):
            mutate(graph.root, originals, chance)
        assert contents(graph) == fresh_build(graph, tmp_path / f"fresh{step}.db"), f"step {step}"
