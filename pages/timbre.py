import streamlit as st

from asd_core.explain.sentences import listed
from asd_core.features.timbre_words import timbre_words
from asd_core.figures import theme
from asd_core.figures import timbre as figures
from asd_core.figures.player import PlayerRegion
from asd_core.figures.spectrogram import spectrogram
from asd_core.workspace import timbre
from asd_core.workspace.focus import healthy_clips
from pages.widgets import selection, shell, stretch
from pages.widgets.closer import timbre as parts
from pages.widgets.player import player

workspace = shell.page("Timbre")
machine = shell.machine()
clip = selection.clip(machine)

reference = healthy_clips(workspace, clip.baseline_id)
intake = timbre.common_intake(clip, reference)
focus = stretch.chosen(clip)
start_s = focus.start_s(intake.window_s)
with st.spinner("Measuring the healthy recordings"):
    healthy = timbre.measure(workspace, reference, intake)
audio, frames = timbre.hear(workspace, clip, intake, start_s)
# A healthy clip is never its own yardstick.
peers = [each.frames for each in healthy if each.clip.id != clip.id]

with st.container(horizontal=True, vertical_alignment="center"):
    headline = st.container(gap="xxsmall")
    settings = parts.tfs_settings()
tfs = timbre.frame_selection(workspace, clip.baseline_id, k=settings.k, p=settings.p)
if len(peers) < 2:
    headline.markdown("**There are too few other healthy recordings to compare this clip with.**")
elif words := timbre_words(frames, peers, tfs):
    headline.markdown(f"**This clip sounds {listed(words)} than the healthy ones.**")
else:
    headline.markdown("**No single quality of this clip is far outside the healthy range.**")
headline.caption(parts.tfs_sentence(tfs))

over_time, against, numbers, selecting, inventing = st.tabs(
    ["Over time", "Against healthy", "Values", "Frame selection", "Pseudo-anomalies"],
    key="timbre_tab",
    on_change="rerun",
)
NEEDS_HEALTHY = ("This needs at least two other healthy recordings.", "clips", "Add recordings")

if over_time.open:
    figure = figures.curves_figure(spectrogram(audio, start_s=start_s), frames, tfs, peers)
    over_time.plotly_chart(figure, config=theme.CONFIG, key="timbre_curves")

if against.open:
    with against:
        if len(peers) < 2:
            shell.empty(*NEEDS_HEALTHY)
        figure = figures.range_figure(frames, tfs, peers)
        st.plotly_chart(figure, config=theme.CONFIG, key="timbre_range")

if numbers.open:
    with numbers:
        parts.values(workspace, machine, focus, audio, frames, tfs, peers)

if selecting.open:
    with selecting:
        st.caption(
            "Between a valve's clicks there is only background noise. Shimmer peaks at each click, "
            "so a feature that follows shimmer more closely than p is measured there alone. The "
            f"bars are means over {'the healthy' if healthy else 'all of its'} recordings."
        )
        st.plotly_chart(figures.correlation_figure(tfs), config=theme.CONFIG, key="timbre_bars")
        stretches = figures.selected_stretches(tfs.selected(frames), start_s)
        regions = [PlayerRegion(a, b, None, None, f"Selected at {a:.1f} s") for a, b in stretches]
        player(
            {"This clip": audio}, key="timbre", regions=regions, layout="single", start_s=start_s
        )

if inventing.open:
    with inventing:
        if len(healthy) < 2:
            shell.empty(*NEEDS_HEALTHY)
        parts.pseudo_anomalies(workspace, machine, clip, intake, settings, healthy, frames)
