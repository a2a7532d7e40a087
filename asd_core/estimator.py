"""`SoundDetector`: a model as one of scikit-learn's outlier detectors."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from asd_core import extras
from asd_core.api import train
from asd_core.arrays import Array
from asd_core.audio.recording import Recording
from asd_core.detectors.registry import DEFAULT_DETECTOR, NameOrClass
from asd_core.errors import AsdError

extras.require("timbre", "SoundDetector")

from sklearn.base import BaseEstimator, OutlierMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class WaveformError(AsdError, ValueError):
    """scikit-learn's callers expect a ValueError of bad data."""


class SoundDetector(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """Rows of X are waveforms at `rate`: (clips, samples), (clips, channels, samples), or a list
    of clips of any lengths. The other parameters are those of `asd_core.train`.

    The signs are scikit-learn's: a higher score is more normal, and -1 marks an outlier.
    After `fit`, `model_` is the `Model`, and `offset_` its threshold with the sign turned.
    """

    def __init__(
        self,
        rate: int | None = None,
        detector: NameOrClass = DEFAULT_DETECTOR,
        *,
        filter: str = "auto",
        preset: str = "quick",
        settings: Mapping[str, object] | None = None,
        filter_settings: Mapping[str, object] | None = None,
        channel: int | None = None,
        fixed_installation: bool = False,
        false_alarm_rate: float = 0.05,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.rate = rate
        self.detector = detector
        self.filter = filter
        self.preset = preset
        self.settings = settings
        self.filter_settings = filter_settings
        self.channel = channel
        self.fixed_installation = fixed_installation
        self.false_alarm_rate = false_alarm_rate
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Every row is taken as healthy, and `y` is ignored. Rows that were recorded together
        share a value in `groups`."""
        recordings, table = self._recordings(X), None
        if groups is not None:
            if len(groups) != len(recordings):
                raise WaveformError(f"X has {len(recordings)} rows, but groups {len(groups)}.")
            table = pd.DataFrame({"file": [each.name for each in recordings], "group": [*groups]})
        options = self.get_params(deep=False)
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        del options["rate"], options["n_jobs"]
        self.model_ = train(recordings, metadata=table, seed=int(seed), **options)
        self.offset_ = -self.model_.threshold
        self.n_features_in_ = max(np.shape(each.samples)[-1] for each in recordings)
        return self

    def score_samples(self, X: Any) -> Array:
        """The opposite of `Model.score`'s score, so that lower is more anomalous."""
        check_is_fitted(self)
        table = self.model_.score(self._recordings(X), jobs=effective_n_jobs(self.n_jobs))
        for row in table[table.verdict == "unusable"].itertuples():
            raise WaveformError(f"Row {row.Index} of X cannot be scored. {row.problem!s}")
        return -table.score.to_numpy()

    def decision_function(self, X: Any) -> Array:
        """Negative beyond the threshold."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """-1 beyond the threshold, and otherwise 1. The verdict's other rules play no part."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _recordings(self, X: Any) -> list[Recording]:
        if self.rate is None:
            raise WaveformError("Give the waveforms' rate, as in SoundDetector(rate=16000).")
        rows = X.to_numpy() if isinstance(X, pd.DataFrame) else X
        if not np.iterable(rows) or not len(rows) or np.ndim(next(iter(rows))) == 0:  # type: ignore[arg-type]
            raise WaveformError("X needs a waveform in each row. For one clip, give [samples].")
        try:
            return [Recording(row, self.rate, f"row {n}") for n, row in enumerate(rows)]
        except AsdError as error:
            raise WaveformError(str(error)) from error
