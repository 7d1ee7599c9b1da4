import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.maths import frqad, turboquant
from slm_mcp.maths.pairwise import Signal, trial
from slm_mcp.maths.retention import retention, strength, tier


def unit(count, dimensions, seed=0):
    vectors = np.random.default_rng(seed).standard_normal((count, dimensions)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_codebooks_match_the_table_of_max_1960():
    assert turboquant.codebook(2)[2:] == pytest.approx([0.4528, 1.5104], abs=2e-4)
    published = [0.1284, 0.3880, 0.6568, 0.9423, 1.2562, 1.6180, 2.0690, 2.7326]
    assert turboquant.codebook(4)[8:] == pytest.approx(published, abs=5e-4)


def test_the_rotation_is_orthogonal_and_never_changes():
    matrix = turboquant.rotation(384)
    assert matrix @ matrix.T == pytest.approx(np.eye(384), abs=1e-5)
    assert matrix[-1, -3:] == pytest.approx([0.038246, -0.020538, 0.050501], abs=1e-5)


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_distortion_is_as_theory_says_even_for_spiky_vectors(bits):
    vectors = np.vstack([unit(200, 384), np.eye(384, dtype=np.float32)[:200]])
    codes = turboquant.encode(vectors, bits)
    decoded = turboquant.decode(codes, bits, 384)
    along = (decoded * vectors).sum(axis=1)
    assert codes.shape == (400, 4 + 48 * bits)
    assert along == pytest.approx(1, abs=1e-4)
    lost = 1 - along**2 / np.square(decoded).sum(axis=1)
    assert lost.mean() == pytest.approx(turboquant.DISTORTION[bits], rel=0.15)


@given(st.integers(1, 40), st.sampled_from([2, 4, 8]), st.sampled_from([0, 1e-3, 1, 50]))
def test_any_size_and_length_comes_back_finite_and_in_shape(dimensions, bits, length):
    vectors = unit(3, dimensions) * np.float32(length)
    decoded = turboquant.decode(turboquant.encode(vectors, bits), bits, dimensions)
    assert (decoded * vectors).sum(axis=1) == pytest.approx([length**2] * 3, rel=1e-3)


@given(st.floats(0, 500), st.floats(10, 1000))
def test_no_trust_fades_three_times_as_fast(days, lasting):
    assert retention(days, lasting, 0) == pytest.approx(retention(3 * days, lasting, 1))


def test_strength_and_tiers_follow_the_formula():
    assert strength(10, 3, 0.4, 2, 1) == pytest.approx(10 * (1 + 2 * math.log(4) + 0.6 + 2 + 0.5))
    assert [tier(kept).bits for kept in (1, 0.8, 0.5, 0.2, 0.05, 0)] == [32, 8, 4, 2, 0, 0]


def test_frqad_matches_the_length_of_the_geodesic():
    # With equal means the geodesic is vertical, and its length is √2 |ln(s₂ / s₁)| for each coordinate.
    query = unit(1, 16).astype(np.float64)
    assert frqad.distance(query[0], query, np.array([4.0])) == pytest.approx(np.sqrt(16 * 2) * math.log(2))


@given(st.integers(0, 100))
def test_frqad_leaves_exact_vectors_their_cosine_and_doubts_a_coarse_match(seed):
    query, other = unit(2, 384, seed)
    near = (query + other)[None] / np.linalg.norm(query + other)
    coarse = turboquant.decode(turboquant.encode(near, 2), 2, 384)
    assert frqad.as_cosine(query, near, frqad.variances([32])) == pytest.approx(near @ query, abs=1e-5)
    assert 0.85 * coarse @ query < frqad.as_cosine(query, coarse, frqad.variances([2])) < coarse @ query


def clicks(count, seed, taste):
    random = np.random.default_rng(seed)
    for _ in range(count):
        scores, features = random.standard_normal(8), random.standard_normal((8, 30))
        wanted = random.integers(8) if taste is None else np.argmax(scores + taste * features[:, 4])
        yield Signal(scores, features, int(wanted), 1.0)


def test_a_real_taste_is_learnt_within_fifty_signals():
    found = trial(list(clicks(50, 0, taste=2)))
    assert found.adapted > found.shipped
    assert np.argmax(found.weights) == 4


@pytest.mark.parametrize("taste", [None, 0])
def test_neither_noise_nor_agreement_changes_the_ranker(taste):
    assert [trial(list(clicks(50, seed, taste))).weights for seed in range(20)] == [None] * 20
