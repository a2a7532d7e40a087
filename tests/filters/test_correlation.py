from dataclasses import replace

import numpy as np
import pytest
import torch

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import find_sources
from asd_core.filters.base import FilterData
from asd_core.filters.correlation import Correlation
from asd_core.filters.measures import rms, si_sdr
from asd_core.filters.unet.loss import snr_loss, stft_loss
from asd_core.filters.unet.mixtures import SNR_WINDOWS_DB, Candidate, Mixer, hold_out
from asd_core.filters.unet.network import UNet
from asd_core.filters.unet.settings import CorrelationSettings
from asd_core.filters.unet.trial import Trial
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.settings import resolve_settings

RATE = 16_000
TINY = {"steps": 6, "width": 4, "batch": 2, "example_s": 0.5}


def read(paths):
    return [read_audio(source).resampled(RATE).samples[0] for source in find_sources(paths)]


def fitted(data, preset="quick", rate=RATE, seed=0, **settings):
    made = Correlation(
        resolve_settings(CorrelationSettings, settings, preset), Setup(rate, 2, seed)
    )
    made.fit(data, silent)
    return made


def white(seed, size=4000):
    return np.random.default_rng(seed).standard_normal(size).astype(np.float32)


@pytest.fixture(scope="module")
def gear(data):
    files = sorted((data / "gear" / "normal").iterdir())
    return read(files[:20]), read(files[-1])[0]


@pytest.fixture(scope="module")
def chainsaw(data):
    return read(sorted((data / "noise" / "chainsaw").iterdir())[0])[0]


@pytest.fixture(scope="module")
def trained(gear):
    return fitted(FilterData([], gear[0]), steps=50)


def gain_db(made, machine, noise):
    noisy = machine + noise[: len(machine)] * (rms(machine) / rms(noise[: len(machine)]))
    return si_sdr(made.apply(noisy[None]), machine) - si_sdr(noisy, machine)


def test_machine_mode_finds_real_gear_in_a_noise_that_it_never_heard(trained, gear, chainsaw):
    assert trained.notes["mode"] == "machine"
    assert gain_db(trained, gear[1], chainsaw) > 4


def test_noise_mode_subtracts_the_noise_that_it_was_given(gear, chainsaw):
    made = fitted(FilterData([], (), [chainsaw[32_000:]]), steps=50)
    assert made.notes["mode"] == "noise"
    assert gain_db(made, gear[1], chainsaw) > 2


def test_the_output_follows_the_gain_and_silence_stays_silent(trained, gear):
    clip = gear[1][None]
    loud = trained.apply(clip)
    assert rms(1e4 * trained.apply(clip / 1e4) - loud) < 1e-3 * rms(loud)
    assert not trained.apply(0 * clip).any()


def test_a_long_recording_has_no_seams(trained, gear, chainsaw):
    long = np.concatenate(gear[0][:13]) + 0.05 * np.resize(chainsaw, 26 * RATE)
    in_one_pass = trained._apply_once(long[None])
    errors = (trained.apply(long[None]) - in_one_pass).reshape(-1, RATE // 10)
    assert np.sqrt(np.mean(errors**2, axis=1)).max() < 0.15 * rms(in_one_pass)


def test_the_sweep_covers_every_source_and_window_and_drops_the_weak():
    data = FilterData([], [white(0)], [white(1)], {"other machines": [white(2)]})
    sweep = fitted(data, rate=2000, **TINY | {"steps": 200}).notes["sweep"]
    sources = ("generated noises", "other machines", "noise-only recordings", "all together")
    assert {(row["source"], tuple(row["snr_db"])) for row in sweep} == {
        (source, window) for source in sources for window in SNR_WINDOWS_DB
    }
    assert [row["chosen"] for row in sweep] == [True] + [False] * 15
    assert len({row["steps"] for row in sweep}) == 4
    assert sweep[0]["steps"] == max(row["steps"] for row in sweep)


def test_the_paper_preset_keeps_the_best_and_stops_early(monkeypatch):
    paper = resolve_settings(CorrelationSettings, {}, "paper")
    assert (paper.batch, paper.learning_rate, paper.epochs, paper.snr_weight) == (32, 5e-4, 300, 0)
    # Each candidate is best after its second epoch, and the third candidate is the best of all.
    scores = iter([peak - drop for peak in (3, 4, 9, 5) for drop in (1, 0, 1, 2)])

    def validate(trial, _):
        trial.score = next(scores)
        return trial.score

    monkeypatch.setattr(Trial, "validate", validate)
    sweep = fitted(FilterData([], [white(0)]), "paper", 2000, patience=2, width=4).notes["sweep"]
    assert next(scores, None) is None
    assert [(row["adjusted_si_sdr_db"], row["steps"]) for row in sweep] == [
        (9, 2),
        (5, 2),
        (4, 2),
        (3, 2),
    ]
    assert sweep[0]["snr_db"] == [-10, 10]


def test_a_seed_repeats():
    data, clip = FilterData([], [white(0)]), white(5)[None]
    first, again, other = (fitted(data, rate=2000, seed=s, **TINY).apply(clip) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("varied", [False, True])
def test_mixtures_have_the_snr_that_they_state(varied):
    mixer = Mixer([white(0)], {"short": [white(1, 300)]}, 2000, 1000, varied)
    batch = mixer.draw([Candidate("short", (-10, 30))], 20, np.random.default_rng(0))
    ratios = np.linalg.norm(batch.targets, axis=1) / np.linalg.norm(batch.turned().targets, axis=1)
    np.testing.assert_allclose(20 * np.log10(ratios), batch.snr_db, atol=0.01)
    assert -10 <= batch.snr_db.min() < batch.snr_db.max() <= 30


def test_a_tenth_is_held_out_even_of_one_recording():
    assert [len(part) for part in hold_out([white(seed) for seed in range(30)])] == [27, 3]
    assert [len(part[0]) for part in hold_out([white(0)])] == [3600, 400]


def test_the_losses_on_a_sound_at_half_its_level():
    sound = torch.from_numpy(white(0, RATE))[None]
    assert stft_loss(sound / 2, sound, RATE) == pytest.approx(0.5 + np.log(2), abs=1e-3)
    assert snr_loss(sound / 2, sound) == pytest.approx(-6.0, abs=0.02)


def test_it_is_saved_inside_the_model(data, tmp_path):
    files = sorted((data / "gear" / "normal").iterdir())[::5]
    model = asd_core.train(files[:4], filter="correlation", noise=files[4], filter_settings=TINY)
    model.save(tmp_path / "gear.asd")
    loaded = asd_core.load_model(tmp_path / "gear.asd")
    assert np.array_equal(loaded.filter(files[5]).samples, model.filter(files[5]).samples)
    assert loaded.branches[-1].filter.notes == model.branches[-1].filter.notes


def test_a_mode_without_its_recordings_is_refused():
    made = Correlation(replace(CorrelationSettings(), mode="noise"), Setup(RATE, 2))
    with pytest.raises(asd_core.AsdError, match="noise-only"):
        made.fit(FilterData([], [white(0)]), silent)


@pytest.mark.parametrize(("preset", "degrees"), [("paper", 172), ("quick", 14)])
def test_only_the_papers_mask_can_reverse_a_phase(preset, degrees):
    network = UNet(1024, 4, any_phase=resolve_settings(CorrelationSettings, {}, preset).any_phase)
    torch.nn.init.constant_(network.head.bias[2::3], 3)
    mask = network.eval().mask(torch.ones(1, 20, 513, dtype=torch.complex64))
    assert set(mask.angle().rad2deg().round().flatten().tolist()) == {degrees}


def test_the_paper_preset_trains_with_plain_adam(monkeypatch):
    rates, step = [], torch.optim.Adam.step

    def noting(optimiser):
        rates.append((optimiser.param_groups[0]["lr"], optimiser.param_groups[0]["betas"]))
        return step(optimiser)

    monkeypatch.setattr(torch.optim.Adam, "step", noting)
    monkeypatch.delattr(torch.nn.utils, "clip_grad_norm_")
    fitted(FilterData([], [white(0, 16_000), white(1, 16_000)]), "paper", epochs=1, **TINY)
    assert set(rates) == {(0.0005, (0.9, 0.999))}
