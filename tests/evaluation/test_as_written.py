"""The path without the product's rules. The sound is synthetic."""

import numpy as np
import pytest

import asd_core
from asd_core import Recording, Round
from asd_core.audio.offset import without_offset
from asd_core.evaluation import runs
from asd_core.evaluation.published import PAPER_TABLES
from asd_core.synthetic.machines import machine_sound

RATE = 8000


def pump(seed, duration_s=1.0, kind="pump"):
    samples = machine_sound(kind, seed=seed, rate=RATE, duration_s=duration_s)
    return Recording(samples, RATE)


@pytest.fixture
def run(monkeypatch):
    """Gives the scores, and the model behind them."""
    models, train_on = [], runs.train_on
    monkeypatch.setattr(runs, "train_on", lambda *a: models.append(train_on(*a)) or models[-1])

    def run(train, test, **options):
        results = asd_core.evaluate([Round("pump", train, test, [])], jobs=1, **options)
        return results.scores, models[-1]

    return run


def test_every_training_clip_is_learned(run):
    train = [*map(pump, range(12)), pump(0, kind="fan"), pump(20, 0.6), pump(0)]
    assert run(train, [pump(30)])[1].healthy_count == 12
    assert run(train, [pump(30)], as_written=True)[1].healthy_count == 15


@pytest.mark.parametrize("duration_s", [6, 12, 15])
def test_a_clip_scores_as_one_window(run, duration_s):
    clip = pump(30, duration_s)
    scores, model = run([pump(n, 12) for n in range(3)], [clip], as_written=True)
    assert (model.intake.window_s, len(model.profile.clip)) == (12, 3)
    (branch,) = model.branches
    whole = branch.detector.score(branch.describe(without_offset(clip.samples[None], RATE)))
    assert scores.score[0] == pytest.approx(whole)


def test_no_alarm_is_excused(run):
    stopped = Recording(np.random.default_rng(0).normal(0, 1e-4, RATE), RATE)
    train, test = [*map(pump, range(8))], [pump(30), stopped]
    excused = run(train, test)[0]
    plain = run(train, test, as_written=True)[0]
    assert list(excused.verdict) == ["normal", "check"]
    assert excused.score[1] > excused.threshold[1]
    assert list(plain.verdict) == ["normal", "anomalous"]
    assert list(np.where(plain.score > plain.threshold, "anomalous", "normal")) == list(
        plain.verdict
    )


def test_every_papers_system_is_run_so():
    assert all(system.as_written for table in PAPER_TABLES.values() for system in table.systems)
