"""The search over noise sources and SNR windows for the best adjusted SI-SDR."""

import math
from typing import Any

import numpy as np

from asd_core.arrays import Array
from asd_core.filters.unet.mixtures import ALL_SOURCES, SNR_WINDOWS_DB, Batch, Candidate, Mixer
from asd_core.filters.unet.network import UNet
from asd_core.filters.unet.settings import CorrelationSettings
from asd_core.filters.unet.trial import Trial
from asd_core.progress import Progress

# Shares of the quick sweep's steps. The winner has the rest.
_SHARED = 0.4
_RACED = 0.25
_RACING_PACE = 0.3
_FINAL_PACE = 0.7
_FINAL_VALIDATIONS = 8
_MOST_VALIDATION_MIXTURES = 96
_FULL_RATE = 16_000


class Sweep:
    def __init__(
        self,
        settings: CorrelationSettings,
        training: Mixer,
        held_out: Mixer,
        seed: int,
        progress: Progress,
    ) -> None:
        self.settings, self.training, self.held_out = settings, training, held_out
        self.seed, self.progress = seed, progress
        sources = [*training.sources, *[ALL_SOURCES] * (len(training.sources) > 1)]
        self.candidates = [Candidate(s, window) for s in sources for window in SNR_WINDOWS_DB]
        self.trials: dict[Candidate, Trial] = {}
        self.done, self.total, self.doing = 0, 1, ""

    def run(self, start: Trial) -> tuple[UNet, list[dict[str, Any]]]:
        """The best network, and a row for each candidate: the chosen one first."""
        best = self._quick(start) if self.settings.sweep == "quick" else self._full(start)
        rows = [
            {
                "source": candidate.source,
                "snr_db": list(candidate.snr_db),
                "steps": trial.steps,
                "adjusted_si_sdr_db": round(trial.score, 2),
                "chosen": candidate == best,
            }
            for candidate, trial in self.trials.items()
        ]
        rows.sort(key=lambda row: (row["chosen"], row["adjusted_si_sdr_db"]), reverse=True)
        return self.trials[best].network, rows

    def _full(self, start: Trial) -> Candidate:
        """As in the paper: each candidate from the start, judged on its own kind of mixtures."""
        settings, mixer = self.settings, self.training
        epoch = math.ceil(sum(map(len, mixer.wanted)) / (mixer.length * settings.batch))
        each = settings.epochs * epoch
        self.total = each * len(self.candidates)
        for place, candidate in enumerate(self.candidates):
            self.done = place * each
            self.doing = f"Training U-Net {place + 1} of {len(self.candidates)}"
            rounds = [np.ones(epoch)] * settings.epochs
            held_out = self._validation([candidate], each)
            self.trials[candidate] = self._until_no_gain(
                start.branch(), candidate, rounds, held_out
            )
        return self._ranked(self.candidates)[0]

    def _quick(self, start: Trial) -> Candidate:
        """All candidates start from one network and race, the best third going on each round.

        They are judged on the same mixtures, or the easiest noise would win, not the best filter.
        """
        # A step costs more at higher sample rates, and the whole should take as long.
        cost = max(1, 0.5 + 0.5 * self.training.rate / _FULL_RATE)
        self.total = math.ceil(self.settings.steps / cost)
        held_out = self._validation(self.candidates, self.total)
        self.doing = "Training the U-Net on all noises"
        self._train(start, self.candidates, np.ones(round(_SHARED * self.total)))
        self.trials = {candidate: start.branch() for candidate in self.candidates}
        racing = self.candidates
        rounds = math.ceil(math.log(len(racing), 3))
        for _ in range(rounds):
            self.doing = f"Comparing {len(racing)} kinds of training noise"
            paces = np.full(round(_RACED * self.total / rounds / len(racing)), _RACING_PACE)
            for candidate in racing:
                self._train(self.trials[candidate], [candidate], paces)
                self.trials[candidate].validate(held_out)
            racing = self._ranked(racing)[: math.ceil(len(racing) / 3)]
        best = racing[0]
        self.doing = "Training the best U-Net further"
        paces = np.linspace(_FINAL_PACE, 0, max(0, self.total - self.done), endpoint=False)
        stages = [stage for stage in np.array_split(paces, _FINAL_VALIDATIONS) if len(stage)]
        self.trials[best] = self._until_no_gain(self.trials[best], best, stages, held_out)
        return best

    def _until_no_gain(
        self, trial: Trial, candidate: Candidate, stages: list[Array], held_out: Batch
    ) -> Trial:
        """Early stopping: gives the trial as it was after its best stage."""
        best, waited = None, 0
        for paces in stages:
            self._train(trial, [candidate], paces)
            score = trial.validate(held_out)
            waited += 1
            if best is None or score > best.score:
                best, waited = trial.branch(), 0
            if waited >= self.settings.patience:
                break
        return best or trial

    def _train(self, trial: Trial, candidates: list[Candidate], paces: Array) -> None:
        trial.train(self.training, candidates, paces, self.seed, self._tick)

    def _tick(self) -> None:
        self.done += 1
        self.progress(min(1, self.done / self.total), self.doing)

    def _ranked(self, candidates: list[Candidate]) -> list[Candidate]:
        return sorted(candidates, key=lambda candidate: -self.trials[candidate].score)

    def _validation(self, candidates: list[Candidate], steps: int) -> Batch:
        """Fewer for a very short training, which validation would else outlast."""
        count = int(np.clip(steps // 4, 4, _MOST_VALIDATION_MIXTURES))
        return self.held_out.draw(candidates, count, np.random.default_rng([self.seed, 2**32]))
