"""The pseudo-anomaly generator: timbres that machines have, but this one does not."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.errors import AsdError
from asd_core.features.mixture import Mixture, fit_mixture

LEAST_SPREAD = 0.1
"""On the features' 0 to 100 scales. Smaller differences never count, however few the clips."""
_CANDIDATES = 4000
_MOST_ROUNDS = 25


@dataclass(frozen=True)
class HealthySpace:
    """Timbre in standard deviations from a machine's healthy mean."""

    centre: Array
    spread: Array

    @classmethod
    def of(cls, healthy: Array) -> "HealthySpace":
        return cls(healthy.mean(axis=0), np.hypot(healthy.std(axis=0, ddof=1), LEAST_SPREAD))

    def standardised(self, values: Array) -> Array:
        return (values - self.centre) / self.spread

    def values(self, points: Array) -> Array:
        return points * self.spread + self.centre

    def mixture(self, values: Array, seed: int) -> Mixture:
        """Fitted to, and for use on, the standardised values."""
        least = LEAST_SPREAD / self.spread
        return fit_mixture(self.standardised(values), least_spread=least, seed=seed)


def nearest_machines(healthy: Array, others: Mapping[str, Array], count: int) -> list[str]:
    """By the Euclidean distance between mean timbres, nearest first."""
    centre = healthy.mean(axis=0)
    distances = {name: np.linalg.norm(rows.mean(axis=0) - centre) for name, rows in others.items()}
    return sorted(distances, key=lambda name: (distances[name], name))[:count]


class PseudoAnomalyGenerator:
    """From (windows, 7) values of the machine, and of other machines of which it takes `i`."""

    def __init__(self, healthy: Array, others: Mapping[str, Array], *, i: int, seed: int) -> None:
        self.seed = seed
        self.nearest = nearest_machines(healthy, others, i)
        self.space = HealthySpace.of(healthy)
        self.normal = self.space.mixture(healthy, seed)
        pooled = np.vstack([healthy, *(others[name] for name in self.nearest)])
        self.various = self.space.mixture(pooled, seed)

    def draw(self, count: int, *, j: float) -> Array:
        """Up to `count` standardised points z from f_A for which log f_N(z) < j log f_A(z)."""
        rng = np.random.default_rng(self.seed)
        kept: list[Array] = []
        for _ in range(_MOST_ROUNDS):
            z = self.various.sample(_CANDIDATES, rng)
            kept.extend(z[self.normal.log_density(z) < j * self.various.log_density(z)])
            if len(kept) >= count:
                break
        if not kept:
            raise AsdError(
                f"With j = {j:g}, every pseudo-anomaly is too like the healthy sound. "
                "Lower j, or raise i."
            )
        return np.array(kept[:count])
