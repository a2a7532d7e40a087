import numpy as np
import pytest

from asd_core.features.spectra import mel_filters, power_spectrogram


@pytest.mark.parametrize(("size", "bands"), [(1024, 128), (256, 28), (64, 200)])
def test_pooling_is_the_product_with_the_whole_matrix(size, bands):
    samples = np.random.default_rng(0).standard_normal((2, 200_000), np.float32)
    filters = mel_filters(16_000, size=size, bands=bands, high_hz=7000)
    bins = power_spectrogram(samples, size=size, hop=size // 2)
    pooled = power_spectrogram(samples, size=size, hop=size // 2, pooling=filters)
    assert bins.sum(axis=1).mean() == pytest.approx(1, rel=0.03)
    np.testing.assert_allclose(pooled, filters @ bins, rtol=1e-4)
