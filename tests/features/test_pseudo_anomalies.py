import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from asd_core import AsdError
from asd_core.features.mixture import fit_mixture
from asd_core.features.pseudo_anomalies import PseudoAnomalyGenerator


def cloud(centre, count=20, seed=0):
    return centre + np.random.default_rng([seed, abs(centre)]).standard_normal((count, 7))


OTHERS = {"far": cloud(90), "near": cloud(52), "next": cloud(46)}


def scipy_log_density(mixture, points):
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    logs = [np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in parts]
    return np.logaddexp.reduce(logs)


@given(st.integers(2, 24), st.integers(1, 3), st.floats(0.5, 2), st.integers(0, 99))
def test_every_pseudo_anomaly_obeys_the_papers_rule(healthy, i, j, seed):
    generator = PseudoAnomalyGenerator(
        cloud(50, healthy, seed),
        {"a": cloud(52, 8), "b": cloud(46, 8), "c": cloud(70, 8)},
        i=i,
        seed=seed,
    )
    z = generator.draw(100, j=j)
    assert z.shape == (100, 7)
    normal, various = (scipy_log_density(m, z) for m in (generator.normal, generator.various))
    assert (normal < j * various).all()


def test_it_takes_the_nearest_machines_and_repeats_from_its_seed():
    def generator(seed):
        return PseudoAnomalyGenerator(cloud(50), OTHERS, i=2, seed=seed)

    assert generator(0).nearest == ["near", "next"]
    assert generator(0).space.values(generator(0).draw(200, j=1)).max() < 70
    assert np.array_equal(generator(0).draw(9, j=1), generator(0).draw(9, j=1))
    assert not np.array_equal(generator(0).draw(9, j=1), generator(1).draw(9, j=1))


def test_a_higher_j_keeps_them_further_from_healthy():
    generator = PseudoAnomalyGenerator(cloud(50), OTHERS, i=2, seed=0)
    distances = [np.linalg.norm(generator.draw(300, j=j), axis=1).mean() for j in (0.5, 1, 2, 3)]
    assert np.all(np.diff(distances) > 0)


def test_a_j_that_rejects_everything_is_named():
    generator = PseudoAnomalyGenerator(cloud(50), {"twin": cloud(50, seed=1)}, i=1, seed=0)
    with pytest.raises(AsdError, match="Lower j"):
        generator.draw(10, j=10)


def test_a_mixture_finds_two_operating_conditions():
    points = np.vstack([cloud(10, 150), cloud(30, 50)])
    mixture = fit_mixture(points, least_spread=np.full(7, 0.1), seed=0)
    assert sorted(mixture.weights) == pytest.approx([0.25, 0.75])
    assert mixture.log_density(points) == pytest.approx(scipy_log_density(mixture, points))
    low, between, high = mixture.log_distance(np.outer([10, 20, 30], np.ones(7)))
    assert between > max(low, high) + 3
    drawn = mixture.sample(4000, np.random.default_rng(0))
    assert np.cov(drawn.T) == pytest.approx(np.cov(points.T), rel=0.1)
