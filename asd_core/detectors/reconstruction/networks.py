"""The two networks. Each maps (runs, context, values) to its error on the frames it rebuilds."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from asd_core.arrays import Arrays


class DenseAutoencoder(nn.Module):
    """The DCASE baseline (Harada et al., arXiv 2303.00455)."""

    def __init__(self, inputs: int, hidden: int, depth: int, bottleneck: int) -> None:
        super().__init__()
        widths = [inputs, *[hidden] * depth, bottleneck, *[hidden] * depth]
        self.linears = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths[1:])
        self.output = nn.Linear(hidden, inputs)

    def forward(self, runs: Tensor) -> Tensor:
        values = runs.flatten(1)
        for linear, norm in zip(self.linears, self.norms, strict=True):
            values = norm(linear(values)).relu_()
        return runs - self.output(values).view_as(runs)

    def start_nearly_linear(self) -> None:
        """With most ReLUs open, a few dozen steps find the main directions of the sound."""
        for name, weights in self.norms.named_parameters():
            if name.endswith("bias"):
                nn.init.ones_(weights)

    def plain_layers(self) -> Arrays:
        """Each layer as one matrix and bias, batch norm folded in, for scoring without torch."""
        pairs = zip(self.linears, self.norms, strict=True)
        layers = [nn.utils.fuse_linear_bn_eval(*pair) for pair in pairs]  # type: ignore[type-var,arg-type]
        return {
            f"{number}/{name}": tensor.detach().numpy().copy()
            for number, layer in enumerate([*layers, self.output])
            for name, tensor in layer.named_parameters()
        }


class TransE(nn.Module):
    """Predicts a run's centre frame from the others (Igoshin et al., section 2.2.2)."""

    def __init__(self, values: int, context: int, heads: int) -> None:
        super().__init__()
        channels, kernel, width, feed_forward, layers = 128, 5, 16, 24, 2
        self.local = nn.Sequential(
            nn.Conv1d(values, channels, kernel, padding=kernel // 2),
            nn.GELU(),
            nn.BatchNorm1d(channels),
        )
        self.narrow = nn.Linear(channels, width)
        self.positions = nn.Parameter(0.5 * torch.randn(context - 1, width))
        self.encoder = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(width, heads, feed_forward, dropout=0, batch_first=True)
                for _ in range(layers)
            )
        )
        self.query = nn.Parameter(torch.randn(1, 1, width))
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.decoder = nn.Linear(width, values)

    @torch.no_grad()
    def start_nearly_linear(self) -> None:
        """The GELU is open, and the layers after it pass their input on to the leading shapes."""
        nn.init.ones_(self.local.get_parameter("0.bias"))
        # Beside the positions the sound is then small, which the layer norms hardly bend.
        self.narrow.weight *= 0.3
        for name, last in self.encoder.named_parameters():
            if name.endswith(("linear2.weight", "out_proj.weight")):
                nn.init.zeros_(last)
        *_, of_values = self.attention.in_proj_weight.chunk(3)
        for weights in (of_values, self.attention.out_proj.weight, self.decoder.weight):
            nn.init.eye_(weights)

    def predict(self, runs: Tensor) -> Tensor:
        """(runs, 1, values)"""
        centre = runs.shape[1] // 2
        around = torch.cat([runs[:, :centre], runs[:, centre + 1 :]], dim=1)
        local = self.local(around.transpose(1, 2)).transpose(1, 2)
        encoded = self.encoder(self.narrow(local) + self.positions)
        query = self.query.expand(len(runs), -1, -1)
        return self.decoder(self.attention(query, encoded, encoded, need_weights=False)[0])

    def forward(self, runs: Tensor) -> Tensor:
        return runs[:, runs.shape[1] // 2, None] - self.predict(runs)
