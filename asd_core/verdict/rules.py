"""Every number that the verdict goes by. docs/verdicts.md puts them into words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    # Any cause other than a fault
    least_explained: float = 0.15
    """Of the score's rise over the usual healthy one. Less may be chance."""
    healthy_neighbours: int = 20
    least_level_error_db: float = 0.3
    background_variance: float = 3
    """Times that among the healthy windows: a few show little of what the background can do."""

    # A changed set-up
    least_change_db: float = 0.8
    usual_gain_db: float = 10
    usual_tilt_db: float = 1
    usual_colour_db: float = 3
    colour_octaves: float = 1.3
    """A smooth response changes over this much at least. Resonances and hisses are narrower."""
    most_boost_db: float = 9
    """A moved microphone mostly loses sound. Far more, in another shape, is the machine's."""
    least_evidence: tuple[float, ...] = (0, 3, -2, 6, 6)
    """The log of how much better than a fault alone each must fit: a fault, a fault and a gain,
    a gain, a tilt, and any colour. The more freely it can bend, the more it must show."""
    least_speed: float = 0.004
    most_speed: float = 0.06
    least_speed_match: float = 0.15
    echo_s: tuple[float, float] = (0.0015, 0.13)
    """A sooner echo makes so broad a ripple that a changed resonance could pass for it."""
    echo_gain: tuple[float, float] = (0.15, 0.7)
    least_echo_clarity: float = 5

    # A brief sound, or a fade
    stands_out_db: float = 3
    longest_brief_s: float = 1.2
    moment_s: float = 0.05
    hard_knock_db: float = 6
    most_soft_knocks: float = 0.1
    """A share of the windows. A healthy machine and its room make a few."""

    # Clipping, or a coarse encoding
    clipping_distortion: float = 0.1
    """Its power, over the limit's square and the share of samples at the limit."""
    coarse_distortion_db: float = -25
    distortion_spread_db: float = 10
    """How far it may gather in one band."""
    most_misfit: float = 4
    most_band_misfit: float = 8
    """Of what stands clear of it, where healthy sound has about 1."""
    most_envelope_db: float = 2.5

    # A stopped machine
    far_quieter_db: float = 10
    other_shape_db: float = 5
    strokes_db: float = 14
    mere_noise_db: float = 10.5
    machine_tone_db: float = 8

    # Sound that could not be judged
    least_heard_share: float = 0.5
    least_shared_band: float = 0.1
    recorder_cut_db: float = 30
    """No fault takes this much away above one frequency. Less is judged as the machine's."""
    codec_hole_db: float = 4
    loud_above_band: float = 0.01
    far_speed: float = 0.1


RULES = Rules()
