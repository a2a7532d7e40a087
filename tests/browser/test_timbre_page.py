import pytest
from playwright.sync_api import expect

from asd_core.workspace.importing import import_recordings
from benchmarks.server import settle


@pytest.fixture(scope="module")
def labelled(populated, valve):
    """A valve with labelled faults and no model, and the id of a faulty clip."""
    healthy, faulty = valve
    machine = populated.machines.add("Timbre *valve*")
    import_recordings(populated, healthy[20:28], machine.id, label="healthy")
    faults = import_recordings(populated, faulty[20:23], machine.id, label="faulty")
    return {"machine": machine.id, "clip": faults.clip_ids[0]}


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def test_every_tab_draws_and_p_turns_the_selection_off(visit, labelled):
    page = visit("timbre", **labelled)
    expect(page.get_by_text("This machine works in bursts")).to_be_visible()
    expect(page.get_by_text("Selected frames (TFS)")).to_be_visible()
    open_tab(page, "Against healthy")
    expect(page.get_by_text("In the selected frames (with TFS)")).to_be_visible()
    expect(page.get_by_text("A piercing edge")).to_be_visible()
    open_tab(page, "Pseudo-anomalies")
    expect(page.get_by_text("Nearest machines")).to_be_visible()
    expect(page.get_by_text("8 held-out healthy and 3 faulty")).to_be_visible()
    expect(page.get_by_text("AUC (%)")).to_be_visible()
    open_tab(page, "Frame selection")
    expect(page.get_by_text("p = ±0.7")).to_be_visible()
    expect(page.get_by_role("button", name="Selected at").first).to_be_visible()
    page.get_by_role("button", name="Frame selection settings").click()
    page.get_by_role("slider", name="p: how closely").press("End")
    expect(page.get_by_text("stays off and the whole clip counts")).to_be_visible()
    expect(page.get_by_role("button", name="Selected at")).to_have_count(0)


def test_a_lone_clip_has_curves_and_leads_to_the_next_step(visit, populated, data):
    machine = populated.machines.add("Lone fan")
    import_recordings(populated, [data / "mimii/fan/id_02/normal/00000009.flac"], machine.id)
    page = visit("timbre", machine=machine.id)
    expect(page.get_by_text("too few other healthy recordings")).to_be_visible()
    expect(page.get_by_text("Boominess0–100")).to_be_visible()
    open_tab(page, "Against healthy")
    expect(page.get_by_role("button", name="Add recordings")).to_be_visible()
