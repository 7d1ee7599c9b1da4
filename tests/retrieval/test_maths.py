import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.recall.training import Recipe, fit, listwise
from slm_mcp.retrieval.arrays import best, distinct, unit
from slm_mcp.retrieval.channels.hopfield import recalled
from slm_mcp.retrieval.space import Space
from slm_mcp.retrieval.wording import cover, holds_any, occurrences
from slm_mcp.text.manner import hashed


@given(st.integers(0, 3000), st.integers(1, 20), st.integers(0, 99))
def test_best_agrees_with_a_full_sort(size, count, seed):
    scores = np.random.default_rng(seed).integers(-20, 200, size).astype(np.float32)
    expected = sorted(np.flatnonzero(scores > 0), key=lambda row: (-scores[row], -row))[:count]
    assert best(scores, count).tolist() == expected


def test_centred_cosines_agree_with_their_definition():
    vectors = unit(np.random.default_rng(0).normal(1, 1, (40, 384)).astype(np.float32))
    space = Space()
    space.append(np.arange(30), vectors[:30])
    space.centre(vectors[30:])
    centred = unit(vectors - vectors.mean(axis=0))
    assert space.cosines(space.direction(vectors[3])) == pytest.approx(centred[:30] @ centred[3], abs=0.002)


def test_hopfield_completes_the_pattern_that_the_query_touches():
    patterns = unit(np.random.default_rng(0).normal(size=(20, 384)))
    patterns[7] = unit(patterns[7] + patterns[2])
    assert recalled(patterns, patterns[2], np.zeros(20)).argmax() == 7


WORDS = st.sampled_from(["a", "b", "c", "d", "e"])


@given(
    st.lists(WORDS, unique=True, max_size=3), st.lists(st.lists(WORDS, max_size=40), min_size=1, max_size=5)
)
def test_exact_coverage_is_membership(asked, texts):
    found = cover(asked, np.ones(len(asked)), [hashed(text).tobytes() for text in texts], softly=False)
    assert found.terms[:-1].tolist() == [[float(term in text) for term in asked] for text in texts]
    assert (found.densest <= found.terms.sum(axis=1)).all()


@given(*[st.lists(st.sampled_from([0, 1, 65536, 65537, 2**32 - 1]), min_size=size) for size in (1, 0)])
def test_occurrences_tell_apart_the_words_that_the_sieve_confuses(wanted, words):
    vocabulary = distinct(np.array(wanted, np.uint32))
    places, entries = occurrences(vocabulary, np.array(words, np.uint32))
    assert vocabulary.tolist() == sorted(set(wanted))
    assert list(zip(places, vocabulary[entries], strict=True)) == [
        (n, w) for n, w in enumerate(words) if w in wanted
    ]


@given(st.lists(WORDS, max_size=3), st.lists(st.lists(WORDS, max_size=4), max_size=5))
def test_holding_any_term_is_membership(asked, texts):
    found = holds_any(asked, [hashed(text).tobytes() for text in texts])
    assert found.tolist() == [bool(set(asked) & set(text)) for text in texts]


def test_a_phrase_is_the_longest_run_in_the_querys_order():
    texts = [hashed(text.split()).tobytes() for text in ("a b c", "c b a", "a b x x x c", "x")]
    assert cover(["a", "b", "c"], np.ones(3), texts, softly=False).phrase[:-1].tolist() == [3, 1, 2, 0]


@pytest.mark.parametrize("words", [("pet", "dog", "invoic"), ("费用", "价格", "删除")])
def test_a_related_word_covers_in_part(words):
    found = cover([words[0]], np.ones(1), [hashed([word]).tobytes() for word in words])
    assert found.terms[0, 0] > found.terms[1, 0] > found.terms[2, 0] == 0


def test_fitting_learns_a_rule_that_is_not_linear():
    features = np.random.default_rng(0).normal(5, 2, (300, 8, 2)).astype(np.float32)
    winners = np.abs(features[..., 0] - 5).argmin(axis=1)
    labels = np.eye(8)[winners]
    network = fit(
        ["x", "y"], list(features), list(labels), np.ones(300), listwise, Recipe(1, decay=0, noise=0)
    )
    assert (network(features).argmax(axis=1) == winners).mean() > 0.8
