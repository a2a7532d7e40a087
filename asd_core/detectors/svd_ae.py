"""SVD AE (Igoshin et al., section 2.2.1): the baseline autoencoder on SVD feature-grams."""

from asd_core.detectors.reconstruction.front_ends import SvdReconstructor, SvdSettings


class SvdAe(SvdReconstructor[SvdSettings]):
    name = "svd-ae"
    summary = "Describes the sound by its main spectral shapes, and flags unusual mixes of them."
    Settings = SvdSettings
    step_seconds = (0.002, 1e-5)
