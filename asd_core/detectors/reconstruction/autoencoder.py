"""The DCASE baseline: a dense autoencoder on log-mels, scored by its squared error."""

from asd_core.detectors.reconstruction.front_ends import MelReconstructor, MelSettings


class Autoencoder(MelReconstructor[MelSettings]):
    name = "autoencoder"
    summary = "Learns to redraw the healthy spectrogram, and flags sound that it redraws badly."
    Settings = MelSettings
