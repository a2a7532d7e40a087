import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from asd_core.evaluation import metrics
from asd_core.evaluation.official import OVERALL, combine, unit_terms

CLIPS = st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(1, 3)), max_size=30)


@given(CLIPS)
def test_metrics_agree_with_scikit_learn_under_ties_and_weights(clips):
    scores, faulty, weights = map(np.array, zip(*clips, (3, False, 1), (5, True, 2), strict=True))
    given = scores.astype(float), faulty, weights[None]
    assert metrics.auc(*given) == pytest.approx(
        roc_auc_score(faulty, scores, sample_weight=weights)
    )
    assert metrics.partial_auc(*given) == pytest.approx(
        roc_auc_score(faulty, scores, sample_weight=weights, max_fpr=0.1)
    )
    each = {at: f1_score(faulty, scores >= at, sample_weight=weights) for at in set(scores)}
    assert metrics.f_measure(scores >= 5, *given[1:]) == pytest.approx(each[5])
    assert metrics.best_f_measure(*given) == pytest.approx(max(each.values()))


def test_an_unusable_clip_is_wrong():
    faulty, once = np.array([False, False, True, True]), np.ones((1, 4))
    assert metrics.auc(np.array([0, np.nan, 1, 2]), faulty, once) == 0.5
    assert metrics.auc(np.array([0, 0, np.nan, 2]), faulty, once) == 0.5
    verdicts = np.array(["unusable", "check", "unusable", "anomalous"])
    assert list(metrics.counted_as_alarm(verdicts, faulty)) == [True, False, False, True]


def test_resampling_keeps_strata_and_groups():
    weights = metrics.resample("aaaabb", np.random.default_rng(0), groups=[0, 0, 1, 1, 2, 3])
    assert (weights[0] == 1).all()
    assert (weights[:, :4].sum(axis=1) == 4).all()
    assert (weights[:, 0] == weights[:, 1]).all()
    assert set(weights[:, 4]) == {0, 1, 2}


def test_an_interval_has_the_binomial_width():
    weights = metrics.resample([0] * 400, np.random.default_rng(0))
    found = metrics.Estimate.of(metrics.share(np.arange(400) < 200, weights))
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_the_official_score_matches_the_2025_evaluators_example():
    source = [0.8102, 0.814, 0.677, 0.5284, 0.7198, 0.7304, 0.6686, 0.6486]
    target = [0.3436, 0.4976, 0.367, 0.6272, 0.3956, 0.4436, 0.443, 0.6592]
    partial = np.array([1030, 1004, 1045, 1055, 989, 1015, 994, 1180]) / 1900
    machines = {
        str(number): [{"Score": list(np.array(values)[:, None])}]
        for number, values in enumerate(zip(source, target, partial, strict=True))
    }
    score = combine("DCASE 2022 and later", machines)[OVERALL]["Score"]
    assert score == pytest.approx(0.5442827820713174, abs=1e-12)


def test_each_year_sets_its_own_clips_against_each_other():
    """The target domain scores higher, healthy or not."""
    scores, faulty = np.array([0.0, 1, 2, 3]), np.array([False, True, False, True])
    domains = np.array(["source", "source", "target", "target"])

    def row(layout):
        terms = unit_terms(layout, scores, scores > 1.5, faulty, domains, np.ones((1, 4)))
        return {name: each[0] for name, each in combine(layout, {"fan": [terms]})["fan"].items()}

    later = row("DCASE 2022 and later")
    assert (later["AUC source"], later["AUC target"]) == (1, 0.5)
    assert later["pAUC"] == pytest.approx(14 / 19)
    assert later["Score"] == pytest.approx(3 / (1 + 2 + 19 / 14))
    assert [row("DCASE 2021")[name] for name in ("AUC target", "pAUC", "Score")] == [1, 1, 1]
    assert row("DCASE 2020")["AUC"] == 0.75
    assert [row("MIMII")[name] for name in ("F", "Best F", "Recall")] == [0.5, 0.8, 0.5]


def test_2020_averages_ids_and_then_machines():
    units = {"fan": [0.5, 1.0], "pump": [0.25]}
    machines = {name: [{"AUC": [np.array([v])]} for v in each] for name, each in units.items()}
    assert combine("DCASE 2020", machines)[OVERALL]["AUC"] == 0.5
