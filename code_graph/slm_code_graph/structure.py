"""The shape of the whole: communities, hubs, entry points and call paths."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import rustworkx

from slm_code_graph.facts import Flag, Link
from slm_code_graph.layout import folder_of
from slm_code_graph.view import Symbol, View

OVERSIZED_LINES = 80
MAX_LISTED = 25
_ENTRY_CANDIDATES = 200
_PASSES = 10


class Community(NamedTuple):
    """Files that use each other more than they use the rest."""

    folders: list[str]
    files: list[str]  # the most connected first


class Structure:
    """The call graph of the code that is not tests. Nodes carry symbol ids."""

    def __init__(self, view: View, folder: str = "", with_tests: bool = False) -> None:
        self._view = view
        hidden = 0 if with_tests else Flag.TEST
        self._scope = f"s.flags & {hidden} = 0 AND substr(f.path, 1, ?) = ?", len(folder), folder
        rows = view.db.execute(
            f"SELECT s.id FROM symbols s JOIN files f USING (file) WHERE {self._scope[0]}", self._scope[1:]
        )
        self._graph: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph(multigraph=False)
        ids = [identity for (identity,) in rows]
        self._nodes = nodes = dict(zip(ids, self._graph.add_nodes_from(ids), strict=True))
        # Calling a method may run an override, and a function is taken to run those nested in it.
        edges = view.db.execute(
            f"""SELECT source, target FROM edges WHERE kind IN ({Link.CALL}, {Link.CONSTRUCT})
            UNION ALL SELECT target, source FROM edges WHERE kind = {Link.OVERRIDE}
            UNION ALL SELECT parent, id FROM symbols WHERE flags & {Flag.LOCAL}"""
        )
        self._graph.add_edges_from((nodes[a], nodes[b], None) for a, b in edges if a in nodes and b in nodes)

    def _symbols(self, nodes: Sequence[int]) -> list[Symbol]:
        by_id = {symbol.id: symbol for symbol in self._view.symbols(self._graph[node] for node in nodes)}
        return [by_id[self._graph[node]] for node in nodes]

    def hubs(self) -> list[tuple[Symbol, int]]:
        """The most called symbols, each with the number of its callers."""
        query = f"""SELECT e.target, count(DISTINCT e.source) FROM edges e JOIN symbols s ON s.id = e.source
            WHERE e.kind = {Link.CALL} AND s.flags & {Flag.TEST} = 0 GROUP BY 1 ORDER BY 2 DESC, 1"""
        counts = [(self._nodes[i], n) for i, n in self._view.db.execute(query) if i in self._nodes and n > 1]
        top = counts[:MAX_LISTED]
        return list(zip(self._symbols([node for node, _ in top]), [count for _, count in top], strict=True))

    def oversized(self) -> list[Symbol]:
        condition = f"s.kind IN ('function', 'method') AND s.end_line - s.line >= {OVERSIZED_LINES}"
        found = self._view.where(f"{condition} AND {self._scope[0]}", *self._scope[1:])
        return sorted(found, key=lambda symbol: symbol.line - symbol.end_line)

    def entry_points(self) -> list[tuple[Symbol, int]]:
        """Functions that nothing here calls, each with how many symbols it can reach.

        `main` and decorated functions, which a framework is likely to call, come first.
        """
        graph = self._graph
        roots = [
            node for node in graph.node_indices() if not graph.in_degree(node) and graph.out_degree(node)
        ]
        functions = [s for s in self._symbols(roots) if s.kind in ("function", "method")]
        mains = self._view.where(f"s.name IN ('main', 'Main') AND {self._scope[0]}", *self._scope[1:])

        def likelihood(symbol: Symbol) -> int:
            return (
                2
                if symbol in mains
                else int(symbol.kind == "function" and bool(symbol.flags & Flag.DECORATED))
            )

        ranked = sorted(
            {*mains, *functions}, key=lambda s: (-likelihood(s), -graph.out_degree(self._nodes[s.id]), s)
        )
        reach = [
            (s, len(rustworkx.descendants(graph, self._nodes[s.id]))) for s in ranked[:_ENTRY_CANDIDATES]
        ]
        return sorted(reach, key=lambda pair: (-likelihood(pair[0]), -pair[1]))[:MAX_LISTED]

    def paths(self, starts: Sequence[Symbol], ends: Sequence[Symbol]) -> list[list[Symbol]]:
        """A shortest path from each start that has one; with no starts, from each symbol that nothing calls."""
        graph = self._graph.copy()
        graph.reverse()
        goal = graph.add_node(0)
        graph.add_edges_from((goal, self._nodes[end.id], None) for end in ends if end.id in self._nodes)
        routes = rustworkx.dijkstra_shortest_paths(graph, goal)
        wanted = [self._nodes[start.id] for start in starts if start.id in self._nodes]
        wanted = wanted if starts else [node for node in routes if not graph.out_degree(node)]
        found = [self._symbols(list(routes[node])[:0:-1]) for node in wanted[:2000] if node in routes]
        return sorted(found, key=lambda path: (path[0].is_test, len(path), path[0].address))

    def communities(self) -> list[Community]:
        query = f"""SELECT origin.path, f.path, count(*) FROM edges e JOIN files origin ON origin.file = e.file
            JOIN symbols s ON s.id = e.target JOIN files f ON f.file = s.file
            WHERE e.file != s.file AND {self._scope[0]} GROUP BY 1, 2"""
        own = {s.path for s in self._view.where(f"s.kind = 'module' AND {self._scope[0]}", *self._scope[1:])}
        weights: dict[str, Counter[str]] = defaultdict(Counter)
        for source, target, count in self._view.db.execute(query, self._scope[1:]):
            if source in own:
                weights[source][target] += count.bit_length()
                weights[target][source] += count.bit_length()
        return [
            Community(
                [folder or "." for folder, _ in Counter(map(folder_of, group)).most_common(3)],
                sorted(group, key=lambda path: (-weights[path].total(), path)),
            )
            for group in sorted(louvain(weights), key=lambda group: (-len(group), group))
        ]


def louvain(weights: dict[str, Counter[str]]) -> list[list[str]]:
    """Groups of high modularity (Blondel et al., 2008), which rustworkx does not offer. `weights` is symmetric."""
    members = {node: [node] for node in weights}
    while len(set((labels := _move_nodes(weights)).values())) < len(weights):
        merged: dict[str, Counter[str]] = defaultdict(Counter)
        grouped: dict[str, list[str]] = defaultdict(list)
        for node, neighbours in weights.items():
            grouped[labels[node]] += members[node]
            for other, weight in neighbours.items():
                merged[labels[node]][labels[other]] += weight
        weights, members = merged, grouped
    return [sorted(group) for group in members.values()]


def _move_nodes(weights: dict[str, Counter[str]]) -> dict[str, str]:
    degrees = {node: neighbours.total() for node, neighbours in weights.items()}
    labels, totals, whole = {node: node for node in weights}, dict(degrees), sum(degrees.values())
    order = sorted(weights)
    random.Random(0).shuffle(order)
    for _ in range(_PASSES):
        before = dict(labels)
        for node in order:
            totals[labels[node]] -= degrees[node]
            ties = Counter({labels[node]: 0})
            for other, weight in weights[node].items():
                ties[labels[other]] += weight if other != node else 0
            labels[node] = max(
                (tie - totals[label] * degrees[node] / whole, label) for label, tie in ties.items()
            )[1]
            totals[labels[node]] += degrees[node]
        if labels == before:
            break
    return labels


def flow(view: View, start: Sequence[Symbol], depth: int) -> Iterator[tuple[Symbol, int]]:
    """What running `start` calls, as a tree in source order. Each symbol is given once, where it is nearest."""
    children: dict[int, list[Symbol]] = {}
    seen, frontier = {symbol.id for symbol in start}, list(start)
    for _ in range(depth):
        for symbol in frontier:
            inner = view.inside(symbol) if symbol.kind in ("function", "method") else [symbol]
            uses = view.outgoing([s.id for s in inner], Link.CALL, Link.CONSTRUCT)
            children[symbol.id] = list(
                {u.symbol.id: u.symbol for u in uses if u.symbol.id not in seen}.values()
            )
            seen.update(child.id for child in children[symbol.id])
        frontier = [child for symbol in frontier for child in children[symbol.id]]
    pending = [(symbol, 0) for symbol in reversed(start)]
    while pending:
        symbol, level = pending.pop()
        yield symbol, level
        pending += [(child, level + 1) for child in reversed(children.get(symbol.id, []))]
