import re

import pytest
from playwright.sync_api import expect

from asd_core.workspace.importing import import_recordings
from asd_core.workspace.models import TrainOptions
from asd_core.workspace.training import train_model
from benchmarks.server import settle

# Where each clip's point is on the screen, from Plotly's own axes.
PLACES = """plot => {
    const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot._fullLayout;
    const traces = plot._fullData.filter(trace => trace.customdata && trace.xaxis === 'x');
    return traces.flatMap(trace => [...trace.customdata].map((id, i) => [
        id,
        box.x + xaxis._offset + xaxis.l2p(trace.x[i]),
        box.y + yaxis._offset + yaxis.l2p(trace.y[i]),
    ]));
}"""
ZOOM = """() => {
    const {autorange, range} = document.querySelector('.js-plotly-plot')?._fullLayout?.xaxis ?? {};
    return {autorange, range};
}"""


@pytest.fixture(scope="module")
def machine(populated, valve):
    """Too few clips for UMAP, whose compiling would outlast these tests."""
    healthy, faulty = valve
    added = populated.machines.add("Mapped valve")
    import_recordings(populated, healthy[20:26], added.id, label="healthy")
    train_model(populated, added.id)
    new = import_recordings(populated, faulty[10:13], added.id)
    populated.clips.settle_guesses(new.clip_ids, accept=False)
    return added


def places(tab, drawn=9):
    expect(tab.get_by_text("9 clips by PCA")).to_be_visible()
    settle(tab)
    plot = tab.locator(".js-plotly-plot")
    expect(plot.locator(".subplot.xy .point").nth(drawn - 1)).to_be_attached()
    return {clip: (x, y) for clip, x, y in plot.evaluate(PLACES)}


def loneliest(found, among):
    def room(clip):
        x, y = found[clip]
        return min(max(abs(x - a), abs(y - b)) for c, (a, b) in found.items() if c != clip)

    return max(among, key=room)


def test_a_click_on_the_map_plays_the_clip_and_leads_to_its_explanation(visit, populated, machine):
    first, *others = populated.clips.of(machine.id)
    tab = visit("map", machine=machine.id, clip=first.id)
    found = places(tab)
    expect(tab.get_by_role("button", name="Play", exact=True)).to_be_visible()
    clip = populated.clips.get(loneliest(found, [each.id for each in others]))
    tab.mouse.move(*found[clip.id])
    expect(tab.locator(".hovertext")).to_contain_text(clip.file_name)
    tab.mouse.click(*found[clip.id])
    expect(tab.get_by_role("button", name="Pause")).to_be_visible()
    expect(tab.get_by_test_id("stMarkdown").get_by_text(clip.file_name)).to_be_visible()
    tab.get_by_role("button", name="Pause").click()
    x, y = places(tab)[clip.id]
    tab.mouse.move(x - 30, y - 10)
    tab.mouse.down()
    tab.mouse.move(x + 30, y + 10, steps=3)
    tab.mouse.up()
    tab.wait_for_function(f"({ZOOM})().autorange === false")
    zoom = tab.evaluate(ZOOM)
    # Plotly would take two clicks within 0.3 s for a double one.
    tab.wait_for_timeout(500)
    tab.mouse.click(*places(tab, drawn=1)[clip.id])
    expect(tab.get_by_role("button", name="Pause")).to_be_visible()
    tab.get_by_text("Verdict", exact=True).click()
    expect(tab.locator(".colorbar")).to_have_count(0)
    places(tab, drawn=1)
    assert tab.evaluate(ZOOM) == zoom
    tab.get_by_role("button", name="Explain this clip").click()
    expect(tab).to_have_url(re.compile(rf"/explain\?.*clip={clip.id}\b"))


def test_a_lasso_labels_just_the_points_inside_and_can_be_undone(visit, populated, machine):
    before = populated.clips.of(machine.id)
    tab = visit("map", machine=machine.id)
    places(tab)
    tab.get_by_text("Lasso to label").click()
    expect(tab.get_by_text("Draw around some points")).to_be_visible()
    found = places(tab)
    chosen = loneliest(found, found)
    x, y = found[chosen]
    tab.mouse.move(x - 12, y - 12)
    tab.mouse.down()
    for right, down in ((12, -12), (12, 12), (-12, 12), (-12, -10)):
        tab.mouse.move(x + right, y + down, steps=3)
    tab.mouse.up()
    expect(tab.get_by_text("1 clip chosen")).to_be_visible()
    tab.get_by_role("button", name="Label faulty").click()
    expect(tab.get_by_text("1 label changed")).to_be_visible()
    assert [clip.id for clip in populated.clips.of(machine.id, label="faulty")] == [chosen]
    tab.get_by_role("button", name="Undo: 1 clip").click()
    expect(tab.get_by_role("button", name="Undo: 1 clip")).to_be_hidden()
    assert populated.clips.of(machine.id) == before


def test_the_svd_shows_before_training_and_the_models_errors_after(visit, populated, machine):
    tab = visit("svd", machine=machine.id, clip=populated.clips.of(machine.id)[-1].id)
    expect(tab.get_by_text("6 of the healthy recordings")).to_be_visible()
    expect(tab.locator(".js-plotly-plot")).to_have_count(3)
    tab.get_by_role("tab", name="Rebuild the clip").click()
    tab.get_by_role("slider").press("ArrowLeft")
    expect(tab.get_by_text("Rebuilt at rank 31")).to_be_visible()
    tab.get_by_role("tab", name="Listen to shapes").click()
    expect(tab.get_by_role("button", name="What these shapes add")).to_be_visible()
    errors = tab.get_by_role("tab", name="Where the models go wrong")
    errors.click()
    expect(tab.get_by_role("button", name="Train svd-ae")).to_be_visible()

    quick = TrainOptions("svd-ae", settings={"most_steps": 4})
    train_model(populated, machine.id, quick, use=False)
    tab.reload()
    errors.click()
    expect(tab.get_by_text(re.compile(r"Furthest off in shape \d+"))).to_be_visible()
    expect(tab.locator(".js-plotly-plot")).to_have_count(1)
    expect(tab.get_by_role("button", name="Train svd-ae")).to_be_hidden()
    expect(tab.get_by_role("button", name="Train svd-transe")).to_be_visible()
