import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asd_core.features.frames import MelRecipe, log_mel, stack_frames, unstack_frames
from asd_core.features.svd import SvdRecipe, fit_basis, log_amplitudes, stationary_noise

PAPER = SvdRecipe(top_share=1.0)


def tone(hz, rate, seconds=2.0):
    return 0.1 * np.sin(2 * np.pi * hz * np.arange(int(rate * seconds)) / rate).astype(np.float32)


def test_the_papers_sizes_at_16_khz():
    samples = np.random.default_rng(0).normal(0, 0.01, 160_000).astype(np.float32)
    assert log_amplitudes(samples, 16_000, PAPER).shape == (512, 311)
    assert log_mel(samples, 16_000, MelRecipe(top_share=1.0)).shape == (128, 311)


def test_noise_is_the_mean_weighted_by_inverse_volume():
    # The frames' volumes are 2 and 6, so their weights are 3/4 and 1/4.
    power = np.array([[1.0, 20.0], [3.0, 16.0]])
    assert stationary_noise(power) == pytest.approx([5.75, 6.25])


def test_a_steady_tone_loses_10_db_and_a_short_one_stays():
    steady, burst = tone(1000, 16_000), tone(4000, 16_000)
    burst[:14_000] = burst[18_000:] = 0
    noise = np.random.default_rng(0).normal(0, 1e-4, len(steady)).astype(np.float32)
    db = 8.686 * log_amplitudes(steady + burst + noise, 16_000, PAPER)
    # A Hann window leaves two thirds of a tone's power in its own bin.
    unchanged = 10 * np.log10(0.005 * 2 / 3)
    assert np.median(db[63]) == pytest.approx(unchanged - 10, abs=0.1)
    assert db[255].max() == pytest.approx(unchanged, abs=0.6)


@pytest.mark.parametrize("rate", [1000, 8000, 11_025, 16_000, 44_100, 48_000, 192_000])
@pytest.mark.parametrize("recipe", [SvdRecipe(), PAPER, MelRecipe()], ids=["svd", "paper", "mel"])
def test_a_high_tone_is_in_the_band_that_the_edges_name(recipe, rate):
    compute = log_mel if isinstance(recipe, MelRecipe) else log_amplitudes
    gram, edges = compute(tone(0.4 * rate, rate), rate, recipe), recipe.edges_hz(rate)
    band = gram.mean(axis=1).argmax()
    assert len(edges) == len(gram) + 1 <= 513
    assert edges[band] - 8 <= 0.4 * rate <= edges[band + 1] + 8


@given(st.integers(0, 2**32 - 1), st.integers(1, 4))
def test_the_basis_is_numpys_svd_of_the_joined_spectrograms(seed, clips):
    rng = np.random.default_rng(seed)
    pieces = [rng.normal(-8, 2, (12, rng.integers(14, 30))) for _ in range(clips)]
    joined = np.hstack(pieces)
    vectors, values, _ = np.linalg.svd(joined)
    basis = fit_basis(iter(pieces), 5)
    assert basis.singular_values == pytest.approx(values, rel=1e-6)
    assert np.abs(basis.shapes.T @ vectors[:, :5]) == pytest.approx(np.eye(5), abs=1e-4)
    assert basis.mean == pytest.approx(basis.project(joined).mean(axis=1), abs=1e-4)
    assert basis.spread == pytest.approx(basis.project(joined).std(axis=1), abs=1e-4)
    left = np.square(joined - basis.rebuild(joined, 5)).sum()
    variance = joined.var(axis=1).sum() * joined.shape[1]
    assert basis.variance_kept[4] == pytest.approx(1 - left / variance, abs=1e-4)


@given(st.integers(1, 11), st.integers(0, 20))
def test_unstacking_undoes_stacking(context, more):
    gram = np.random.default_rng(more).normal(size=(3, context + more))
    runs = stack_frames(gram, context)
    assert np.array_equal(runs[more, -1], gram[:, -1])
    assert unstack_frames(runs) == pytest.approx(gram)
