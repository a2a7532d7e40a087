"""The correlation filter's settings."""

from dataclasses import dataclass

from asd_core.settings import setting


@dataclass(frozen=True)
class CorrelationSettings:
    mode: str = setting(
        "auto",
        "Extract the machine (from machine-only recordings) or the noise (from noise-only ones).",
        choices=("auto", "machine", "noise"),
    )
    sweep: str = setting(
        "quick",
        "quick shares the early training and drops weak candidates; full trains each to the end.",
        paper="full",
        choices=("quick", "full"),
    )
    steps: int = setting(1600, "Training steps for the whole quick sweep.", low=1, high=10**6)
    epochs: int = setting(300, "Most epochs for each candidate of a full sweep.", low=1, high=10**4)
    patience: int = setting(
        4, "Stop after this many validations that bring no gain.", paper=20, low=1, high=10**4
    )
    batch: int = setting(8, "Mixtures in a step.", paper=32, low=2, high=256)
    learning_rate: float = setting(0.005, "Adam's, at its peak.", paper=0.0005, low=1e-6, high=0.1)
    sprint: bool = setting(
        True,
        "Suit a short training: the step size warms up, gradients are clipped, and Adam forgets "
        "sooner.",
        paper=False,
    )
    any_phase: bool = setting(
        False, "Let the mask turn the phase by any angle, and not only by 14°.", paper=True
    )
    width: int = setting(16, "Channels in the U-Net's top level.", paper=32, low=4, high=128)
    snr_weight: float = setting(
        0.5, "Weight of the SNR term beside the multi-resolution STFT loss.", paper=0.0, low=0
    )
    loss_overlap: int = setting(2, "Frames over each sample in that loss.", paper=5, low=1, high=8)
    example_s: float = setting(1.0, "Length of a training mixture.", paper=2.0, low=0.5, high=10)
    varied: bool = setting(
        True, "Vary the speed and colour of the sounds that are mixed.", paper=False
    )
    judge_remainder: bool = setting(
        True, "In noise mode, train on and judge what is left, not the noise found.", paper=False
    )
    subtracted: float = setting(
        0.9,
        "In noise mode, the share of the noise found that is taken out.",
        paper=1.0,
        low=0,
        high=1,
    )
    window_s: float = 0.064
