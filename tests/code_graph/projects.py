"""Small projects for the tests. A fixture holds several files, each after a line `=== path`."""

import re
from pathlib import Path

from slm_code_graph import relations

FIXTURES = Path(__file__).parent / "fixtures"


def fixture_files(name):
    parts = re.split(r"^=== (.*)\n", (FIXTURES / f"{name}.txt").read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def names(uses):
    return sorted({use.symbol.qualified or use.symbol.path for use in uses})


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def contents(graph):
    """All that a graph holds, in a form that does not depend on the order in which it was built."""
    queries = {
        "files": "SELECT path, language, digest, problem FROM files",
        "symbols": "SELECT path, id, parent, qualified, kind, flags, line, end_line, symbols.digest "
        "FROM symbols LEFT JOIN files USING (file)",
        "edges": "SELECT path, source, kind, target, line FROM edges LEFT JOIN files USING (file)",
        "unresolved": "SELECT path, source, line, name FROM unresolved LEFT JOIN files USING (file)",
        "searchable": "SELECT rowid FROM words",
    }
    with graph.view() as view:
        return {name: set(view.db.execute(query)) for name, query in queries.items()}


def callers(graph, name):
    with graph.view() as view:
        return names(relations.callers(view, view.find(name)))


PRICE = '''\
def parse_price(text):
    """Turn an amount of money, as typed, into cents."""
    whole, _, cents = text.partition(".")
    return int(whole) * 100 + int(cents or 0)
'''
SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": f"{PRICE}\n\ndef vat_rate():\n    return 20\n",
    "shop/cart.py": """\
from shop.prices import parse_price


class Cart:
    def __init__(self):
        self.items = []

    def add_item(self, text):
        self.items.append(parse_price(text))


class GiftCart(Cart):
    def add_item(self, text):
        super().add_item(text)
""",
    "shop/cli.py": """\
from shop.cart import Cart


def main():
    Cart().add_item("1.50")


def plugin(unknown):
    unknown.add_item("2")
""",
    "tests/test_cart.py": "from shop.cart import Cart\n\n\ndef test_adding():\n    Cart().add_item('3')\n",
    "deploy.yaml": "replicas: 2\n",
}
