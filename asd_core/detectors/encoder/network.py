"""An audio model of `transformers`, run as far as one layer. Import it only inside methods."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
import torch

from asd_core.arrays import Array
from asd_core.detectors.encoder.store import Checkpoint
from asd_core.errors import AsdError
from asd_core.neural import best_device

_LONGEST_PIECE_S = 10
"""Some networks take no more, and drop the rest without a word."""
_EDGE_S = 0.1
"""Frames this near an end see a convolution's padding, and would pass for unusual moments."""
_AST_HOP, _AST_FRAME, _AST_LOWEST_HZ = 160, 400, 20


@dataclass(frozen=True)
class Tokens:
    vectors: Array
    """(frequency rows, frames, width)"""
    times_s: Array
    """Frame centres. NaN where the network does not keep its frames in order."""


class _ReachedError(Exception):
    """Carries a layer's output out of the forward pass, so that later layers cost nothing."""


def _leave(module: torch.nn.Module, inputs: object, output: Any) -> NoReturn:
    raise _ReachedError(output if isinstance(output, torch.Tensor) else output[0])


class Network:
    """For models whose tokens are frames in a row, such as wav2vec 2.0 and HuBERT."""

    def __init__(self, model: Any, front_end: Any, layer: int) -> None:
        self.config, self.front_end, self.device = model.config, front_end, best_device()
        self.rate: int = front_end.sampling_rate
        self.encoder = self._encoder_of(model)
        lists = (each for each in self.encoder.modules() if isinstance(each, torch.nn.ModuleList))
        blocks = max(lists, key=lambda each: sum(weights.numel() for weights in each.parameters()))
        if layer > len(blocks):
            raise AsdError(f"This encoder has {len(blocks)} layers, so it has no layer {layer}.")
        self.layer = layer or max(1, round(len(blocks) / 3))
        del blocks[self.layer :]
        blocks[-1].register_forward_hook(_leave)
        self.encoder.to(self.device).eval()

    @property
    def edges_hz(self) -> Array:
        """Of the frequency rows."""
        return np.array([0, self.rate / 2])

    def tokens(self, samples: Array) -> Tokens:
        """Of mono sound at `rate`."""
        pieces = np.array_split(samples, -(-len(samples) // (_LONGEST_PIECE_S * self.rate)))
        starts_s = np.cumsum([0, *map(len, pieces[:-1])]) / self.rate
        found = [self._arranged(self._run(piece), len(piece)) for piece in pieces]
        return Tokens(
            np.concatenate([each.vectors for each in found], axis=1),
            np.concatenate([each.times_s + s for each, s in zip(found, starts_s, strict=True)]),
        )

    @torch.inference_mode()
    def _run(self, samples: Array) -> Array:
        try:
            self._forward(samples)
        except _ReachedError as reached:
            return reached.args[0][0].cpu().numpy()
        raise ValueError("The sound did not pass through its layers.")

    def _encoder_of(self, model: Any) -> Any:
        return model.get_encoder() if hasattr(model, "decoder") else model

    def _inputs(self, samples: Array, **options: Any) -> Any:
        made = self.front_end(samples, sampling_rate=self.rate, return_tensors="pt", **options)
        return made[self.front_end.model_input_names[0]].to(self.device, torch.float32)

    def _forward(self, samples: Array) -> None:
        self.encoder(self._inputs(samples))

    def _arranged(self, output: Array, length: int) -> Tokens:
        step_s = length / self.rate / len(output)
        kept = np.arange(len(output))[int(_EDGE_S / step_s) : -int(_EDGE_S / step_s) or None]
        return Tokens(output[None, kept], (kept + 0.5) * step_s)


class _Whisper(Network):
    def _forward(self, samples: Array) -> None:
        """Its own forward pass insists on 30 s, most of which would be silence."""
        encoder, gelu = self.encoder, torch.nn.functional.gelu
        mels = self._inputs(samples, padding="longest")
        frames = gelu(encoder.conv2(gelu(encoder.conv1(mels)))).mT
        frames = frames + encoder.embed_positions.weight[: frames.shape[1]]
        for block in encoder.layers:
            frames = block(frames, None)


class _Ast(Network):
    """Two class tokens, then patches row by row, from a spectrogram padded to a fixed length."""

    @property
    def edges_hz(self) -> Array:
        config = self.config
        rows = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
        overlap = config.patch_size - config.frequency_stride
        bins = np.arange(rows + 1) * config.frequency_stride + (overlap + 1) / 2
        bins[0], bins[-1] = 0, bins[-1] + overlap / 2
        low, high = np.log1p(np.array([_AST_LOWEST_HZ, self.rate / 2]) / 700)
        return 700 * np.expm1(low + (high - low) * bins / (config.num_mel_bins + 1))

    def _arranged(self, output: Array, length: int) -> Tokens:
        size, stride = self.config.patch_size, self.config.time_stride
        grid = output[2:].reshape(len(self.edges_hz) - 1, -1, output.shape[-1])
        frames = (length - _AST_FRAME) // _AST_HOP + 1
        grid = grid[:, : (frames - size) // stride + 1]
        centres = (np.arange(grid.shape[1]) * stride + (size - 1) / 2) * _AST_HOP + _AST_FRAME / 2
        return Tokens(grid, centres / self.rate)


class _Clap(Network):
    """It repeats a short sound and folds time into a square, so its tokens have no order."""

    def _encoder_of(self, model: Any) -> Any:
        return model.audio_model

    def _forward(self, samples: Array) -> None:
        truncation = "fusion" if self.encoder.config.enable_fusion else "rand_trunc"
        is_longer = torch.tensor([[False]], device=self.device)
        self.encoder(self._inputs(samples, truncation=truncation), is_longer=is_longer)

    def _arranged(self, output: Array, length: int) -> Tokens:
        return Tokens(output[None], np.full(len(output), np.nan))


class _Codec(Network):
    """Convolutions, which keep time on the last axis."""

    def _arranged(self, output: Array, length: int) -> Tokens:
        return super()._arranged(output.T, length)


_KINDS = {
    "audio-spectrogram-transformer": _Ast,
    "whisper": _Whisper,
    "clap": _Clap,
    **dict.fromkeys(("encodec", "dac", "mimi"), _Codec),
}


@lru_cache(maxsize=2)
def load(checkpoint: Checkpoint, digest: str, layer: int) -> Network:
    """From this computer's files alone. `digest` tells the cache when those have changed."""
    # Unless told, transformers fetches compiled layers from the hub and runs them.
    os.environ["USE_HUB_KERNELS"] = "NO"
    from transformers import MODEL_MAPPING, AutoConfig, AutoFeatureExtractor

    folder, local = checkpoint.folder, {"local_files_only": True, "trust_remote_code": False}
    with _loading(checkpoint.name):
        config = AutoConfig.from_pretrained(folder, **local)
        front_end = AutoFeatureExtractor.from_pretrained(folder, **local)
        architecture: Any = MODEL_MAPPING[type(config)]
        model, report = architecture.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            # The checkpoint could otherwise name code on the hub for this.
            attn_implementation="sdpa" if architecture._supports_sdpa else "eager",
            use_safetensors=checkpoint.weights[0].suffix == ".safetensors",
            output_loading_info=True,
            local_files_only=True,
        )
        # What a file lacks is filled in at random. The mask token serves only in training.
        if lacking := sorted(k for k in report["missing_keys"] if "masked_spec_embed" not in k):
            raise ValueError(f"Its weights lack {lacking[0]}.")
        network = _KINDS.get(config.model_type, Network)(model, front_end, layer)
        network.tokens(np.zeros(network.rate // 2, np.float32))
    return network


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Without the library's reports on layers that are not used, and with one kind of error."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except AsdError:
        raise
    # A wrong or damaged file fails in json, safetensors, torch or transformers, as it happens.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:200]
        if "custom code" in reason:
            reason = "It comes with code of its own, which is never run."
        raise AsdError(
            f"{name} cannot serve as an encoder. Get it again if it is damaged, or choose "
            f"another. {reason}"
        ) from error
