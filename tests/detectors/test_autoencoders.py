"""The five detectors that score by residuals. Their sound here is synthetic, but for the valve."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import torch
from scipy.spatial.distance import mahalanobis

import asd_core
from asd_core.detectors.base import TrainingData
from asd_core.detectors.reconstruction.examples import Examples, mixup
from asd_core.detectors.reconstruction.learning import learn
from asd_core.detectors.reconstruction.mahalanobis import whitener
from asd_core.detectors.reconstruction.networks import DenseAutoencoder, TransE
from asd_core.detectors.reconstruction.schedule import Schedule
from asd_core.detectors.registry import detector_class
from asd_core.neural import seeded
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.settings import resolve_settings
from asd_core.training.train import make_plan

NAMES = ["autoencoder", "mahalanobis", "svd-ae", "svd-transe", "filtered-ae"]


def hum(seed, rate=16_000, seconds=2.0, hz=300):
    rng, time = np.random.default_rng(seed), np.arange(int(rate * seconds)) / rate
    sound = np.sin(2 * np.pi * hz * time) + 0.3 * rng.normal(size=len(time))
    return (0.02 * sound).astype(np.float32)


def with_hiss(samples, rate=16_000, hz=(3000, 4000), seconds=(1.0, 1.3)):
    spectrum = np.fft.rfft(np.random.default_rng(7).normal(0, 0.1, len(samples)))
    bins, time = np.fft.rfftfreq(len(samples), 1 / rate), np.arange(len(samples)) / rate
    hiss = np.fft.irfft(spectrum * (bins > hz[0]) * (bins < hz[1]))
    return (samples + hiss * (time > seconds[0]) * (time < seconds[1])).astype(np.float32)


def fit(name, sounds, *, rate=16_000, seed=0, domains=None, clean=(), progress=silent, **settings):
    kind = detector_class(name)
    detector = kind(resolve_settings(kind.Settings, settings, "quick"), Setup(rate, 2, seed))
    healthy, clean = ([detector.describe(sound) for sound in each] for each in (sounds, clean))
    groups = [str(index) for index in range(len(healthy))]
    detector.fit(TrainingData(healthy, groups, domains or [""] * len(healthy), clean), progress)
    return detector


@cache
def trained(name):
    return fit(name, [hum(seed) for seed in range(4)])


def score(detector, sound):
    return detector.score(detector.describe(sound))


@pytest.mark.parametrize(("name", "count"), [("autoencoder", 267_928), ("svd-ae", 144_568)])
def test_parameter_counts_are_the_papers(name, count):
    assert trained(name).notes["parameters"] == count


@pytest.mark.parametrize("name", NAMES)
def test_the_paper_preset_has_the_papers_settings(name):
    plan = make_plan(name, "none", "paper")
    paper, batch = plan.settings, 64 if name == "filtered-ae" else 256
    assert (paper.batch, paper.top_share) == (batch, 1.0)
    assert paper.steps(1000 * batch) == 100 * 1000
    assert {paper.rate_at(share) for share in (0.01, 0.5, 0.99)} == {0.001}
    quick = make_plan(name, "none").settings
    assert 4 * plan.detector.estimate_seconds(quick, 500) < plan.estimate_seconds(50, 500)


@pytest.mark.parametrize("training", [False, True])
def test_transe_predicts_from_every_frame_but_the_centre(training):
    with seeded(0):
        network, runs = TransE(32, 11, 2).train(training), torch.randn(4, 11, 32)
    for frame in range(11):
        changed = runs.clone()
        changed[:, frame] += torch.arange(4)[:, None]
        assert torch.equal(network.predict(changed), network.predict(runs)) == (frame == 5)
    assert torch.equal(network(runs), runs[:, 5:6] - network.predict(runs))


def test_transe_starts_a_sprint_nearly_linear():
    with seeded(0):
        network, runs = TransE(32, 11, 2).eval(), torch.randn(64, 11, 32)

    def bend():
        low, rest, high = (network.predict(gain * runs) for gain in (-1, 0, 1))
        return (high + low - 2 * rest).norm() / (high - low).norm()

    at_random = bend()
    network.start_nearly_linear()
    assert bend() < at_random / 3
    assert (network.predict(runs).std(dim=0)[0] > 1e-4).tolist() == [True] * 16 + [False] * 16


def test_scoring_without_torch_gives_the_networks_own_output():
    with seeded(0):
        network, runs = DenseAutoencoder(640, 128, 4, 8), torch.randn(64, 5, 128)
    for _ in range(30):
        network(runs)
    detector = type(trained("autoencoder"))(trained("autoencoder").settings, Setup(16_000, 2))
    detector.restore({f"network/{key}": a for key, a in network.eval().plain_layers().items()})
    expected = network(runs).detach().numpy()
    np.testing.assert_allclose(detector._errors(runs.numpy()), expected, atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_hiss_is_scored_high_and_found_where_it_is(name):
    detector, faulty = trained(name), with_hiss(hum(10))
    assert score(detector, faulty) > max(score(detector, hum(s)) for s in range(10, 16)) + 0.2
    frames = detector.evidence(detector.describe(faulty)).frames
    band, frame = np.unravel_index(frames.plane.argmax(), frames.plane.shape)
    assert frames.plane.shape == (len(frames.edges_hz) - 1, len(frames.times_s))
    assert 0.98 < frames.times_s[frame] < 1.32
    # The SVD detectors see a sound only through the healthy sound's shapes, which blurs it.
    if not name.startswith("svd"):
        assert 2900 < frames.edges_hz[band] < 4100


@pytest.mark.parametrize("name", NAMES)
def test_evidence_adds_up_to_the_score(name):
    detector = trained(name)
    healthy, faulty = (detector.describe(sound) for sound in (hum(0), with_hiss(hum(0))))
    usual, raised = (1 + detector.evidence(f).frames.excess.mean() for f in (healthy, faulty))
    assert usual == pytest.approx(1, abs=0.1)
    rise = detector.score(faulty) - detector.score(healthy)
    assert np.log(raised / usual) == pytest.approx(rise, abs=0.1)


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_decides_the_fit_and_global_chance_is_left_alone(name):
    before = torch.get_rng_state()
    sounds = [hum(0, seconds=0.5), hum(1, seconds=0.5)]
    first, again, other = (score(fit(name, sounds, seed=s, epochs=2), hum(9)) for s in (1, 1, 2))
    assert first == again != other
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("rate", "hz"), [(1000, (330, 400)), (48_000, (14_000, 18_000))])
def test_the_top_of_the_band_is_heard_at_any_rate(name, rate, hz):
    detector = fit(name, [hum(seed, rate, hz=100) for seed in range(3)], rate=rate)
    healthy = hum(10, rate, hz=100)
    assert score(detector, with_hiss(healthy, rate, hz)) > score(detector, healthy) + 0.2
    short, whole = (detector.describe(sound) for sound in (healthy[: rate // 2], healthy))
    assert np.isfinite(detector.score(short))
    assert detector.embed(short).shape == detector.embed(whole).shape


def test_the_basis_comes_from_machine_only_clips_where_given():
    clean = [with_hiss(hum(5)), with_hiss(hum(6))]
    detector = fit("svd-ae", [hum(0), hum(1)], clean=clean, epochs=1)
    assert np.array_equal(detector.basis.shapes, fit("svd-ae", clean, epochs=1).basis.shapes)


def test_whitening_gives_the_mahalanobis_distance():
    rng = np.random.default_rng(0)
    residuals = rng.normal(size=(200_000, 3)) @ np.array([[2, 1, 0], [0, 1, 0.5], [0, 0, 1]])
    point, inverse = np.array([1.0, -2.0, 0.5]), np.linalg.inv(np.cov(residuals.T))
    whitened = point @ whitener(np.split(residuals, 4))
    assert np.linalg.norm(whitened) == pytest.approx(mahalanobis(point, 0 * point, inverse), 1e-3)


def test_mahalanobis_takes_the_nearer_of_the_two_domains():
    sounds = [hum(0), hum(1), hum(2), hum(3, hz=900)]
    both = fit("mahalanobis", sounds, domains=["source"] * 3 + ["target"])
    residuals = both.residuals(both.describe(hum(9, hz=900)))
    each = np.square(residuals.reshape(len(residuals), -1) @ both.state()["whiteners"]).mean(axis=2)
    assert len(each) == 2
    assert score(both, hum(9, hz=900)) == pytest.approx(np.log(each.min(axis=0).mean()), abs=1e-5)
    assert len(trained("mahalanobis").state()["whiteners"]) == 1


def test_by_frame_it_is_the_baselines_distance_with_one_domain_for_the_window():
    sounds, domains = [hum(0), hum(1), hum(2, hz=900), hum(3, hz=900)], ["source", "target"]
    both = fit("mahalanobis", sounds, domains=np.repeat(domains, 2).tolist(), by_frame=True)
    assert both.state()["whiteners"].shape == (2, 128, 128)
    assert make_plan("mahalanobis", preset="paper").settings.by_frame

    def frames(*some):
        return np.vstack([both.residuals(both.describe(s)).reshape(-1, 128) for s in some])

    half_and_half = np.concatenate([hum(8)[:16_000], hum(9, hz=900)[:16_000]])
    errors, distances = frames(half_and_half), []
    for healthy in (frames(*sounds[:2]), frames(*sounds[2:])):
        covariance, share = np.cov(healthy.T, ddof=0), 128 / (128 + len(healthy))
        covariance = (1 - share) * covariance + share * covariance.diagonal().mean() * np.eye(128)
        distances.append((errors @ np.linalg.inv(covariance) * errors).mean(axis=1))
    once, each_frame = np.mean(distances, axis=1).min(), np.min(distances, axis=0).mean()
    assert score(both, half_and_half) == pytest.approx(np.log(once), abs=1e-3)
    assert once > 1.05 * each_frame
    assert np.isfinite(both.evidence(both.describe(half_and_half)).frames.plane).all()


@pytest.mark.parametrize(("preset", "passes"), [("paper", 3), ("quick", 8)])
def test_only_a_sprint_measures_batch_norm_again(preset, passes):
    network = DenseAutoencoder(10, 8, 1, 2)
    schedule = resolve_settings(Schedule, {"most_steps": 3}, preset)
    learn(network, Examples([np.random.default_rng(0).random((2, 40))], 5), schedule, 0, silent)
    assert network.norms[0].num_batches_tracked == passes


def test_no_run_crosses_from_one_window_to_the_next():
    examples = Examples([np.full((2, 7), 1.0), np.full((2, 9), 5.0)], 5)
    runs = examples.take(np.arange(len(examples))) * examples.scale + examples.centre
    assert [np.unique(run.round()).tolist() for run in runs] == [[1]] * 3 + [[5]] * 5


def test_smote_fills_the_target_domain_from_between_its_nearest_neighbours():
    target = np.array([[10.0, 11.0, 50.0, 51.0]])
    examples = Examples([np.zeros((1, 200)), target], 1)
    examples.oversample(["source", "target"], 1, np.random.default_rng(0))
    made = (examples.take(np.arange(204, len(examples))) * examples.scale + examples.centre).ravel()
    assert len(made) == 196
    assert np.all(np.minimum(abs(made - 10.5), abs(made - 50.5)) < 0.501)
    assert len(np.unique(made)) > 190


def test_mixup_blends_whole_examples_in_pairs():
    mixed = mixup(np.eye(50, dtype=np.float32)[:, None], 1.0, np.random.default_rng(0))[:, 0]
    assert mixed.sum(axis=1) == pytest.approx(1)
    assert np.count_nonzero(mixed, axis=1).max() == 2


def test_filtered_ae_uses_its_filter_smote_and_mixup():
    assert detector_class("filtered-ae").default_filter == "correlation"
    sounds, domains = [hum(0), hum(1), hum(2), hum(3, hz=900)], ["source"] * 3 + ["target"]
    whole, plain, unmixed = (
        fit("filtered-ae", sounds, domains=domains, epochs=1, **settings)
        for settings in ({}, {"smote": False}, {"mixup": 0})
    )
    # A window has 57 runs, and a batch 64.
    assert (whole.notes["steps"], plain.notes["steps"]) == (6, 4)
    assert score(whole, hum(9)) != score(unmixed, hum(9))


def test_training_can_be_cancelled_from_its_progress():
    def cancel(share, message):
        if share > 0.05:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit("autoencoder", [hum(0), hum(1)], epochs=10_000, most_steps=0, progress=cancel)


@pytest.mark.parametrize("name", NAMES)
def test_a_real_clip_scores_the_same_alone_in_a_batch_and_after_loading(name, valve, tmp_path):
    healthy, faulty = valve
    model = asd_core.train(healthy[:3], name, "none", settings={"most_steps": 4})
    model.save(tmp_path / "valve.asd")
    loaded = asd_core.load_model(tmp_path / "valve.asd")
    scores = model.score(faulty[:3])["score"].tolist()
    assert len(set(scores)) == 3
    assert loaded.score(faulty[:3])["score"].tolist() == scores
    assert loaded.score(faulty[1])["score"][0] == pytest.approx(scores[1], abs=1e-6)
    assert loaded.threshold == model.threshold
    if name == "svd-ae":
        code = "import asd_core, sys; asd_core.load_model(sys.argv[1]).assess(sys.argv[2]); "
        arguments = [code + "sys.exit('torch' in sys.modules)", tmp_path / "valve.asd", faulty[0]]
        subprocess.run([sys.executable, "-c", *arguments], check=True)
