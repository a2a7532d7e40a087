import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_outlier_detector
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from asd_core import Recording, SoundDetector

RATE = 16_000


@pytest.fixture(scope="module")
def fitted(waveforms):
    return SoundDetector(rate=RATE).fit(waveforms[:8])


def test_the_signs_are_scikit_learns(fitted, waveforms):
    X = waveforms[8:]
    table = fitted.model_.score([Recording(row, RATE) for row in X])
    assert is_outlier_detector(fitted)
    assert list(fitted.predict(X)) == [1, 1, -1, -1, -1]
    assert list(fitted.score_samples(X)) == list(-table.score)
    assert list(fitted.decision_function(X)) == list(table.threshold - table.score)
    assert list(pickle.loads(pickle.dumps(fitted)).score_samples(X)) == list(-table.score)


@pytest.mark.parametrize(
    "check",
    [
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimator_cloneable",
        "mixin_order",
        "valid_tag_types",
    ],
)
def test_it_passes_scikit_learns_checks_that_need_no_data(check):
    getattr(estimator_checks, f"check_{check}")("SoundDetector", SoundDetector(rate=RATE))


def test_a_grid_search_over_a_pipeline_finds_the_step_that_keeps_the_fault(waveforms):
    def only_the_first_clip_in_noise(X):
        return waveforms[0] + np.random.default_rng(0).normal(0, 0.01, X.shape)[::-1]

    pipeline = make_pipeline(FunctionTransformer(), SoundDetector(rate=RATE))
    grid = {"functiontransformer__func": [only_the_first_clip_in_noise, np.negative]}
    split = [(np.arange(5), np.arange(5, 13))]
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=split, refit=False)
    search.fit(waveforms, [1] * 10 + [-1] * 3)
    assert (search.best_index_, search.best_score_) == (1, 1)


def test_groups_channels_and_uneven_lengths(waveforms):
    clips = [np.stack([row, row])[:, : RATE - 100 * n] for n, row in enumerate(waveforms[:8])]
    detector = SoundDetector(rate=RATE, random_state=None).fit(clips, groups=list("aabbccdd"))
    assert detector.model_.heard.sittings == 4


def test_bad_input_is_a_value_error(fitted, waveforms):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(waveforms)
    for X, cause in (
        (waveforms[0], "a waveform in each row"),
        ([], "a waveform in each row"),
        ([waveforms[0], np.zeros(RATE)], "Row 1 .* digital silence"),
    ):
        with pytest.raises(ValueError, match=cause):
            fitted.predict(X)
    with pytest.raises(ValueError, match="rate=16000"):
        SoundDetector().fit(waveforms)
