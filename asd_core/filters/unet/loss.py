"""What the U-Net minimises. Both take (batch, samples)."""

import torch
from torch import Tensor

from asd_core.features.spectra import frame_length

# Parallel WaveGAN's windows (Yamamoto et al., 2020), which are 240, 600 and 1200 samples at 24 kHz.
_WINDOWS_S = (0.010, 0.025, 0.050)
_BEST_SNR = 1e3


def stft_loss(estimate: Tensor, target: Tensor, rate: int, *, hops: int = 5) -> Tensor:
    """Spectral convergence plus log-magnitude distance, as the mean over three resolutions."""
    losses = []
    for seconds in _WINDOWS_S:
        size = frame_length(seconds, rate)
        found, wanted = (_magnitudes(each, size, size // hops) for each in (estimate, target))
        convergence = (found - wanted).flatten(1).norm(dim=1) / wanted.flatten(1).norm(dim=1)
        losses.append(convergence.mean() + (found / wanted).log().abs().mean())
    return torch.stack(losses).mean()


def snr_loss(estimate: Tensor, target: Tensor) -> Tensor:
    """Minus the SNR in dB, which stops improving at 30 dB. It sets phase and scale."""
    error = (estimate - target).square().sum(dim=1) / (target.square().sum(dim=1) + 1e-8)
    return 10 * torch.log10(error + 1 / _BEST_SNR).mean()


def _magnitudes(samples: Tensor, size: int, hop: int) -> Tensor:
    window = torch.hann_window(size, device=samples.device)
    spectra = torch.fft.rfft(samples.unfold(-1, size, hop) * window)
    return (spectra.real.square() + spectra.imag.square() + 1e-5).sqrt()
