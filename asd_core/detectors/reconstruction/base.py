"""Detectors that rebuild runs of frames, and score a window by what they get wrong."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np

from asd_core.arrays import Array, Arrays, nest, spread_evenly
from asd_core.detectors.base import BandEvidence, Detector, Evidence, FrameEvidence, TrainingData
from asd_core.detectors.reconstruction.examples import Examples
from asd_core.detectors.reconstruction.schedule import Schedule
from asd_core.features.frames import FrameRecipe, stack_frames, unstack_frames
from asd_core.progress import Progress, span

if TYPE_CHECKING:
    from torch import nn

_WINDOWS_FOR_USUAL_ERROR = 32
_MOST_EVIDENCE_BANDS = 128


@dataclass(frozen=True)
class ReconstructionSettings(FrameRecipe, Schedule):
    context: int = 5
    """Frames in a run."""
    hidden: int = 128
    depth: int = 4
    bottleneck: int = 8


S = TypeVar("S", bound=ReconstructionSettings)


class Reconstructor(Detector[S]):
    """The dense autoencoder on some (values, frames) picture of the sound, here called a gram."""

    extra = "neural"
    cheap_to_refit = False
    quick_to_describe = True
    thread_safe = True
    step_seconds: ClassVar[tuple[float, float]] = (0.002, 1.6e-5)
    """What a training step takes on a laptop's cores: in itself, and for each example."""

    @abstractmethod
    def gram(self, features: Arrays) -> Array:
        """What the network sees."""

    @abstractmethod
    def edges_hz(self) -> Array:
        """Of the rows of `in_bands`."""

    def in_bands(self, residuals: Array) -> Array:
        """(..., values) as (..., frequency bands), with the same sum of squares."""
        return residuals

    @classmethod
    def estimate_seconds(cls, settings: S, audio_s: float) -> float:
        steps = settings.steps(max(1, round(2 * audio_s / settings.frame_s)))
        each, per_example = cls.step_seconds
        return 0.5 + audio_s / 2000 + steps * (each + per_example * settings.batch)

    def fit(self, data: TrainingData, progress: Progress) -> None:
        from asd_core.detectors.reconstruction.learning import learn
        from asd_core.neural import seeded

        self._state: Arrays = {}
        self._before_network(data, span(progress, 0, 0.05))
        examples = self._examples(data)
        with seeded(self.setup.seed):
            network = self._network(len(examples.centre))
        learn(network, examples, self.settings, self.setup.seed, span(progress, 0.05, 0.95))
        self.notes["parameters"] = sum(weights.numel() for weights in network.parameters())
        self.notes["steps"] = self.settings.steps(len(examples))
        self._state |= {"centre": examples.centre, "scale": examples.scale}
        self._state |= nest("network", self._weights(network))
        self._after_network(data, span(progress, 0.95, 1))
        some = [data.healthy[i] for i in spread_evenly(len(data.healthy), _WINDOWS_FOR_USUAL_ERROR)]
        residuals = (self._weighed(self.residuals(features)) for features in some)
        usual = [(_mean_square(each), _mean_square(self.in_bands(each))) for each in residuals]
        for name, rows in zip(("usual", "usual_in_bands"), zip(*usual, strict=True), strict=True):
            self._state[name] = np.mean(rows, axis=0) + np.float32(1e-12)

    def residuals(self, features: Arrays) -> Array:
        """(runs, rebuilt frames, values), in the gram's units."""
        centre, scale = self._state["centre"], self._state["scale"]
        gram = (self.gram(features) - centre[:, None]) / scale
        runs = np.ascontiguousarray(stack_frames(gram, self.settings.context))
        return self._errors(runs) * scale

    def score(self, features: Arrays) -> float:
        squares = np.square(self._weighed(self.residuals(features)))
        return float(np.log(squares.mean(dtype=np.float64) + 1e-12))

    def error_ratios(self, features: Arrays) -> tuple[Array, Array, Array]:
        """Frame times, and the squared error over the usual: by (value, frame), and by frame."""
        times_s, squares = self._by_frame(self._weighed(self.residuals(features)))
        usual = self._state["usual"]
        return times_s, squares / usual[:, None], squares.mean(axis=0) / usual.mean()

    def evidence(self, features: Arrays) -> Evidence:
        times_s, squares = self._by_frame(self.in_bands(self._weighed(self.residuals(features))))
        usual = self._state["usual_in_bands"]
        excess = (squares - usual[:, None]) / usual.mean()
        cuts = np.append(
            np.arange(0, len(usual), -(-len(usual) // _MOST_EVIDENCE_BANDS)), len(usual)
        )
        plane = np.add.reduceat(excess, cuts[:-1]) / np.diff(cuts)[:, None]
        edges_hz = self.edges_hz()[cuts]
        return Evidence(
            (BandEvidence("residual", edges_hz, plane.mean(axis=1)),),
            FrameEvidence(times_s, excess.mean(axis=0), edges_hz=edges_hz, plane=plane),
        )

    def embed(self, features: Arrays) -> Array:
        """Each value's mean and spread over time, and the size of its residual."""
        gram, errors = self.gram(features), np.sqrt(_mean_square(self.residuals(features)))
        return np.concatenate([gram.mean(axis=1), gram.std(axis=1), errors])

    def state(self) -> Arrays:
        return self._state

    def restore(self, state: Arrays) -> None:
        self._state = state

    def _before_network(self, data: TrainingData, progress: Progress) -> None:
        """Fits what `gram` needs."""

    def _after_network(self, data: TrainingData, progress: Progress) -> None:
        """Fits what `_weighed` needs."""

    def _weighed(self, residuals: Array) -> Array:
        """Residuals on the scale whose mean square is the score."""
        return residuals

    def _examples(self, data: TrainingData) -> Examples:
        return Examples([self.gram(features) for features in data.healthy], self.settings.context)

    def _network(self, values: int) -> "nn.Module":
        from asd_core.detectors.reconstruction.networks import DenseAutoencoder

        asked = self.settings
        inputs = values * asked.context
        network = DenseAutoencoder(inputs, asked.hidden, asked.depth, asked.bottleneck)
        if asked.sprint:
            network.start_nearly_linear()
        return network

    def _weights(self, network: "nn.Module") -> Arrays:
        from asd_core.detectors.reconstruction.networks import DenseAutoencoder

        assert isinstance(network, DenseAutoencoder)
        return network.plain_layers()

    def _errors(self, runs: Array) -> Array:
        """The network's output, in NumPy: importing torch takes longer than scoring a folder."""
        values = runs.reshape(len(runs), -1)
        for layer in range(2 * self.settings.depth + 2):
            values = np.maximum(values, 0) if layer else values
            values = values @ self._state[f"network/{layer}/weight"].T
            values += self._state[f"network/{layer}/bias"]
        return runs - values.reshape(runs.shape)

    def _by_frame(self, residuals: Array) -> tuple[Array, Array]:
        squares = unstack_frames(np.square(residuals))
        first = (self.settings.context - residuals.shape[1]) // 2
        return self.settings.times_s(self.setup.rate, first + squares.shape[1])[first:], squares


def _mean_square(residuals: Array) -> Array:
    return np.square(residuals).mean(axis=(0, 1))
