"""Whatever a detector points to, in whatever sound, comes out as sentences and boxes that fit."""

from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from asd_core.audio.sound import Audio
from asd_core.detectors.base import BandEvidence, Evidence
from asd_core.explain.comparison import Comparison
from asd_core.explain.explanation import Neighbour
from asd_core.explain.finders.kinds import _FINDERS
from asd_core.explain.findings import BranchEvidence, find
from asd_core.features.views import ViewRecipe, compute_views, stack_views
from asd_core.model.profile import HealthyProfile
from asd_core.synthetic.machines import KINDS, machine_sound
from asd_core.synthetic.noises import NOISE_KINDS, noise_sound


@cache
def profile_of(kind, rate):
    sounds = [machine_sound(kind, seed=seed, rate=rate, duration_s=1.5) for seed in range(3)]
    views = stack_views(
        [compute_views(sound, rate, ViewRecipe()) for sound in sounds], ViewRecipe()
    )
    return HealthyProfile(rate, ViewRecipe(), views, np.arange(3), np.zeros(3)), sounds[0]


@settings(max_examples=150)
@given(
    machine=st.sampled_from(KINDS),
    rate=st.sampled_from([1000, 8000, 44_100]),
    noise=st.sampled_from(NOISE_KINDS),
    gains=st.tuples(*[st.sampled_from([1e-6, 0.01, 1])] * 2),
    duration_s=st.sampled_from([0.5, 1.5]),
    view=st.sampled_from([*_FINDERS, "residual"]),
    excess=st.lists(st.floats(-1, 5), min_size=12, max_size=12),
)
def test_any_evidence_is_explained(machine, rate, noise, gains, duration_s, view, excess):
    profile, healthy = profile_of(machine, rate)
    made = {"seed": 9, "rate": rate, "duration_s": duration_s}
    samples = gains[0] * machine_sound(machine, **made) + gains[1] * noise_sound(noise, **made) / 10
    bands = BandEvidence(view, np.linspace(0, rate / 2, 13), np.array(excess))
    findings = find(
        [BranchEvidence(Evidence((bands,)), 1, filtered=False)],
        Comparison(profile, samples, start_s=20),
        Neighbour("healthy.wav", "", 0, Audio(healthy, rate)),
    )
    text = " ".join([*findings.headline, *findings.further])
    assert text.endswith(".") and not {"nan", "inf"} & set(text.split())
    assert findings.regions
    for region in findings.regions:
        assert 20 <= region.start_s < region.end_s <= 20 + duration_s
        assert region.low_hz is None or 0 <= region.low_hz < region.high_hz <= rate / 2
        assert 0 <= (region.healthy_start_s or 0) < 1.5
