"""A machine's spectral shapes for the SVD page: a model's own, or found on the spot."""

from dataclasses import dataclass
from statistics import median_low

from asd_core.api import Model
from asd_core.arrays import Arrays, spread_evenly
from asd_core.audio.sound import Audio
from asd_core.audio.windows import LONGEST_WINDOW_S, Intake, WindowReader
from asd_core.detectors.reconstruction.front_ends import SvdReconstructor, SvdSettings
from asd_core.explain.decomposition import Decomposition, ModelErrors
from asd_core.features.svd import Basis, SvdRecipe, fit_basis, log_amplitudes
from asd_core.training.corpus import extra_windows
from asd_core.workspace.clips import Clip
from asd_core.workspace.focus import Focus, usual_clips
from asd_core.workspace.workspace import Workspace

SVD_DETECTORS = ("svd-ae", "svd-transe")
_MOST_WINDOWS = 24


@dataclass(frozen=True)
class Origin:
    """Which recordings the shapes come from."""

    label: str
    """"clean", "healthy", or empty for any."""
    clips: tuple[Clip, ...]


def origin_for(workspace: Workspace, clip: Clip) -> Origin:
    """Machine-only clips where there are some, as in the paper; else healthy ones; else any."""
    clean = workspace.clips.where(
        "baseline_id = ? AND usable AND label = 'clean'", clip.baseline_id
    )
    found = clean or usual_clips(workspace, clip.baseline_id) or [clip]
    label = found[0].label if found[0].label in ("clean", "healthy") else ""
    return Origin(label, tuple(found[i] for i in spread_evenly(len(found), _MOST_WINDOWS)))


def decompose_untrained(workspace: Workspace, focus: Focus, origin: Origin) -> Decomposition:
    clip, recipe = focus.clip, SvdRecipe()
    intake = Intake(median_low(each.rate for each in origin.clips), LONGEST_WINDOW_S)

    def fit() -> Arrays:
        each = _MOST_WINDOWS // len(origin.clips)
        spectrograms = (
            log_amplitudes(samples[0], intake.rate, recipe)
            for source in map(workspace.clips.source, origin.clips)
            for _, samples in zip(range(each), extra_windows([source], intake, []), strict=False)
        )
        return fit_basis(spectrograms, recipe.components).arrays()

    hashes = [each.content_hash for each in origin.clips]
    basis = Basis(**workspace.cache.get(hashes[0], {"svd": recipe, "clips": hashes}, fit))
    reader = WindowReader(workspace.clips.source(clip), intake, exclude=clip.excluded)
    window = reader.window_at(focus.start_s(intake.window_s))
    return Decomposition(Audio(window.mono, intake.rate), window.start_s, recipe, basis)


def decompose(workspace: Workspace, focus: Focus, model: Model) -> Decomposition:
    """As an SVD model hears the clip: behind its filter, if it has one."""
    clip, start_s = focus.clip, focus.start_s(model.intake.window_s)
    window = model.window(workspace.clips.source(clip), start_s, clip.excluded)
    audio, detector = Audio(model.branches[-1].hear(window.samples), model.intake.rate), _of(model)
    return Decomposition(audio, window.start_s, detector.settings, detector.basis)


def model_errors(model: Model, parts: Decomposition) -> ModelErrors:
    """`parts` is what `decompose` gave for the same model."""
    detector = _of(model)
    times_s, ratios, by_frame = detector.error_ratios(detector.describe(parts.audio.samples))
    return ModelErrors(parts.start_s + times_s, ratios, by_frame)


def basis_label(model: Model) -> str:
    return str(_of(model).notes["basis_from"])


def _of(model: Model) -> SvdReconstructor[SvdSettings]:
    detector = model.branches[-1].detector
    assert isinstance(detector, SvdReconstructor)
    return detector
