"""The deep path's second look: a cross-encoder reads the leaders, and its verdict is blended with the ranker's."""

from dataclasses import replace

import numpy as np

from slm_mcp.models.reranker import Reranker
from slm_mcp.retrieval.features import Columns, matrix
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.ranking import Ranking

READ = 30
_CHARACTERS = 600  # a little more than the model takes of one text


def read(ranking: Ranking, reranker: Reranker, text: str, count: int = READ) -> Ranking:
    places = ranking.order[:count].tolist()
    excerpts = []
    for hit in map(ranking.hit, places):
        excerpt = hit.record.text[hit.offset :][:_CHARACTERS]
        excerpts.append(f"{hit.record.speaker}: {excerpt}" if hit.record.speaker else excerpt)
    return replace(ranking, read=dict(zip(places, reranker.scores(text, excerpts).tolist(), strict=True)))


def verdicts(ranking: Ranking) -> Columns:
    """The blend's features, for the places in `ranking.read`."""
    places, logits = list(ranking.read), np.array(list(ranking.read.values()))
    columns, learned = ranking.candidates.columns, ranking.learned[places]
    return {
        name: columns[name][places] for name in ("is_turn", "length", "by_assistant", "by_other_speaker")
    } | {
        "learned": learned - learned.max(),
        "read": logits / 4,
        "read_behind": (logits - logits.max()) / 4,
        "read_rank": (1 + np.argsort(np.argsort(-logits))) ** -0.5,
        "query_dated": columns["query_dated"],
    }


def blend(ranking: Ranking, network: Network) -> Ranking:
    places = list(ranking.read)
    change = network(matrix(verdicts(ranking), network.names, len(places))) - ranking.learned[places]
    scores = ranking.scores.copy()
    scores[places] += change - change.min()  # what was read stays ahead of what was not
    return ranking.rescored(scores)
