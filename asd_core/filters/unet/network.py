"""A U-Net from a complex spectrogram to a complex mask for it.

It is small enough to train on a laptop because of what it is given: each bin's level against the
wanted sound's usual spectrum, and its phase against the frame before. Both are blind to gain and
look about a second either way, so the output scales with the input and does not depend on where
a recording is cut.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEVELS = 3
_ROWS = 128
"""The bins are folded into about this many rows, so the cost grows little with the sample rate."""
_FEATURES = 4
_CONTEXT_FRAMES = 15
_FLOOR = 1e-24


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    """Planes are (batch, channels, frames, rows), stored channels last."""

    usual: Tensor
    window: Tensor

    def __init__(self, size: int, width: int, *, any_phase: bool) -> None:
        super().__init__()
        self.size, self.bins, self.any_phase = size, size // 2, any_phase
        self.fold = max(1, round(self.bins / _ROWS))
        self.rows = -(-self.bins // self.fold)
        self.register_buffer("usual", torch.ones(self.bins + 1))
        self.register_buffer("window", torch.hann_window(size), persistent=False)
        widths = [width * (2 + level) // 2 for level in range(_LEVELS + 1)]
        pairs = list(pairwise(widths))
        self.stem = nn.Linear(_FEATURES * self.fold, width)
        self.place = nn.Parameter(torch.zeros(self.rows, width))
        self.first = _convolution(width, width)
        self.down = nn.ModuleList(_convolution(a, b, stride=2) for a, b in pairs)
        self.middle = _convolution(widths[-1], widths[-1])
        self.across = nn.Conv2d(widths[-1], widths[-1], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairs)
        self.up = nn.ModuleList(_convolution(a, a) for a, _ in pairs)
        self.head = nn.Linear(width, 3 * self.fold)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, samples: Tensor) -> Tensor:
        """The wanted sound in (batch, samples)."""
        hop, length = self.size // 2, samples.shape[-1]
        # Whole hops, since the last samples would else lie under one window's thin edge.
        padded = functional.pad(samples, (0, -length % hop))
        spectra = torch.stft(
            padded, self.size, hop, window=self.window, pad_mode="constant", return_complex=True
        ).mT
        masked = (spectra * self.mask(spectra)).mT
        return torch.istft(masked, self.size, hop, window=self.window)[..., :length]

    def mask(self, spectra: Tensor) -> Tensor:
        """For (batch, frames, bins). Its magnitude stays near or below one."""
        features = self._features(spectra)
        batch, frames = spectra.shape[:2]
        folded = features.reshape(batch, frames, self.rows, -1)
        plane = self.first((self.stem(folded) + self.place).permute(0, 3, 1, 2))
        skips = []
        for down in self.down:
            skips.append(plane)
            plane = down(plane)
        plane = self.middle(plane + self.across(plane.mean(dim=-1, keepdim=True)))
        for narrow, up, skip in list(zip(self.narrow, self.up, skips, strict=True))[::-1]:
            larger = functional.interpolate(narrow(plane), scale_factor=2)
            plane = up(skip + larger[..., : skip.shape[2], : skip.shape[3]])
        outputs = self.head(plane.permute(0, 2, 3, 1)).reshape(batch, frames, -1, 3)
        offset, slope, turn = outputs.unbind(-1)
        gain = torch.sigmoid(2 * (offset + (slope - 0.5) * features[..., 0]) + 1)
        if self.any_phase:
            mask = torch.complex(gain * turn.cos(), gain * turn.sin())
        else:
            mask = torch.complex(gain, 0.25 * gain * torch.tanh(turn))
        return torch.cat([mask[..., :1], mask[..., : self.bins]], dim=-1)

    @torch.no_grad()
    def _features(self, spectra: Tensor) -> Tensor:
        power = spectra.real.square() + spectra.imag.square()
        # A floor that follows the frame's own level keeps quiet recordings like loud ones.
        power = power + 1e-9 * power.mean(dim=-1, keepdim=True) + _FLOOR
        level = torch.log(power / self.usual)[..., 1:]
        lasting = functional.avg_pool2d(
            level, (_CONTEXT_FRAMES, 1), 1, (_CONTEXT_FRAMES // 2, 0), count_include_pad=False
        )
        # Noise only adds, so the bands that are lowest against the usual tell the wanted level.
        bands = functional.avg_pool1d(lasting, self.bins // 32)
        reference = bands.sort(dim=-1).values[..., 2:8].mean(dim=-1, keepdim=True)
        unit = (spectra * power.rsqrt())[..., 1:]
        advance = functional.pad(unit[:, 1:] * unit[:, :-1].conj(), (0, 0, 1, 0))
        # A hop of half a window turns every odd bin's phase by half a turn.
        advance[..., ::2] *= -1
        levels = [((each - reference) / 3).clamp(-5, 5) for each in (level, lasting)]
        stacked = torch.stack([*levels, 0.5 * advance.real, 0.5 * advance.imag], dim=-1)
        return functional.pad(stacked, (0, 0, 0, self.rows * self.fold - self.bins))
