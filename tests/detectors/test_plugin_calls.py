"""How often, and from which threads, training and scoring call a detector that declares nothing."""

import threading

import numpy as np
import pytest

import asd_core
from asd_core.detectors import registry
from asd_core.detectors.base import Detector, Evidence
from asd_core.part import Needs
from asd_core.synthetic.machines import machine_sound
from asd_core.training.plan import MOST_EXTRA_CLIPS
from asd_core.training.probes import PLANTED_DB


class Loudness(Detector):
    name, summary, needs = "loudness", "", Needs(uses=("others",))

    def describe(self, window):
        self.calls.append((threading.get_ident(), window.tobytes()))
        return {"level": np.log(window.std(keepdims=True))}

    def fit(self, data, progress):
        self.usual = np.mean([features["level"] for features in data.healthy])
        self.notes["others"] = sum(map(len, data.others.values()))

    def score(self, features):
        return float(abs(features["level"][0] - self.usual))

    def evidence(self, features):
        return Evidence()

    def embed(self, features):
        return features["level"]

    def state(self):
        return {}

    def restore(self, state):
        pass


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    monkeypatch.setattr(registry, "_plugins", lambda: {"loudness": "asd_core:Loudness"})
    monkeypatch.setattr(asd_core, "Loudness", Loudness, raising=False)
    monkeypatch.setattr(Loudness, "calls", [], raising=False)
    monkeypatch.setattr("asd_core.batch.parallel.core_count", lambda: 4)
    return Loudness.calls


@pytest.fixture
def clips(write):
    def recordings(kind, count, seconds=1):
        sounds = (machine_sound(kind, seed=s, duration_s=seconds, rate=4000) for s in range(count))
        return [write(f"{kind}/{seed}.wav", sound, 4000) for seed, sound in enumerate(sounds)]

    return recordings


def test_it_gets_each_window_once_few_changed_copies_and_one_thread(clips, calls):
    healthy = clips("pump", 30, seconds=10)
    model = asd_core.train(healthy, "loudness")
    assert len(set(calls)) == len(calls) == 30 + 5 * 3 + len(PLANTED_DB)
    model.score(healthy[:8])
    assert {thread for thread, _ in calls} == {threading.get_ident()}


def test_it_may_ask_for_more(clips, calls, monkeypatch):
    monkeypatch.setattr(Loudness, "thread_safe", True)
    monkeypatch.setattr(Loudness, "quick_to_describe", True)
    asd_core.train(clips("pump", 12), "loudness")
    assert len(calls) > 12 + 20
    assert len({thread for thread, _ in calls}) > 1


@pytest.mark.parametrize(("preset", "heard"), [("quick", 200), ("paper", 203)])
def test_the_paper_preset_takes_all_of_another_machines_clips(clips, preset, heard):
    others = {"Fan": clips("fan", MOST_EXTRA_CLIPS + 3)}
    model = asd_core.train(clips("pump", 4), "loudness", others=others, preset=preset)
    assert model.branches[0].detector.notes["others"] == heard
