import pytest

from slm_mcp.models.embedder import DEFAULT_MODEL
from slm_mcp.models.encoder import Encoder
from slm_mcp.models.fetch import ModelError, fetch
from slm_mcp.models.loader import cache_folder
from slm_mcp.models.reranker import DEFAULT_RERANKER, load_reranker


def test_an_answer_scores_above_a_mere_mention():
    passages = ["Staging listens on port 5433.", "We talked about staging. " * 200, ""]
    answer, mention, _ = load_reranker(DEFAULT_RERANKER, cache_folder()).scores("staging port?", passages)
    assert answer > 0 > mention


def test_an_embedding_model_is_refused():
    with pytest.raises(ModelError, match="not a BERT cross-encoder"):
        load_reranker(DEFAULT_MODEL, cache_folder())


def test_the_default_models_share_one_tokenizer():
    folders = [fetch(name, cache_folder())[0] for name in (DEFAULT_MODEL, DEFAULT_RERANKER)]
    first, second = (Encoder(folder, 1) for folder in folders)
    assert first._encode is second._encode
    assert len(first.tokenize("word " * 600)) == 600
