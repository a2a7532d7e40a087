import pytest
from playwright.sync_api import expect

from asd_core.audio.sources import Source
from asd_core.workspace.importing import import_recordings, queue_import
from asd_core.workspace.scoring import score_machine
from asd_core.workspace.training import train_model
from benchmarks.server import settle


@pytest.fixture
def twin(populated, request):
    """A copy of the shared valve that a test may change."""
    machine = populated.machines.add(request.node.name)
    sources = [populated.clips.source(clip) for clip in populated.clips.of(1)]
    import_recordings(populated, sources[:12], machine.id, label="healthy")
    new = import_recordings(populated, sources[12:], machine.id)
    populated.clips.settle_guesses(new.clip_ids, accept=False)
    train_model(populated, machine.id)
    return populated.machines.get(machine.id)


def test_the_queue_is_worked_by_keyboard_and_one_click_retrains(visit, populated, twin):
    worst, second = map(populated.clips.get, populated.scores.table(twin.id)["clip"][:2].tolist())
    page = visit("review", machine=twin.id, clip=worst.id)
    page.get_by_label("Note").fill("Hiss from the seat")
    page.get_by_label("Note").press("Enter")
    expect(page.get_by_label("Note")).not_to_be_focused()
    settle(page)
    page.keyboard.press("f")
    expect(page.locator("strong", has_text=second.name)).to_be_visible()
    settle(page)
    page.keyboard.press("h")
    expect(page.get_by_text("is out of date")).to_be_visible()
    found = [populated.clips.get(clip.id) for clip in (worst, second)]
    assert [(c.label, c.note) for c in found] == [("faulty", "Hiss from the seat"), ("healthy", "")]

    populated.clips.label([worst.id], "")
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_text("Model 2: bands is ready")).to_be_visible()
    assert populated.scores.get(second.id, populated.machines.get(twin.id).model_id).trained_on
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert "Hiss from the seat" in download.value.path().read_text()

    page = visit("train", machine=twin.id)
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_text("Model 1: bands now gives the verdicts")).to_be_visible()
    assert populated.machines.get(twin.id).model_id == twin.model_id


def test_hasty_held_or_stray_keys_decide_no_clip_twice_or_unseen(visit, populated, twin):
    def decisions():
        return [(clip.id, clip.label) for clip in populated.clips.of(twin.id) if clip.reviewed]

    page = visit("review", machine=twin.id, clip=populated.clips.of(twin.id)[0].id)
    page.get_by_text("Include normal clips").click()
    expect(page.get_by_text("8 to review")).to_be_visible()
    settle(page)
    worst = int(populated.scores.table(twin.id)["clip"][0])
    for key in "ffhh":
        page.keyboard.press(key)
        page.wait_for_timeout(100)
    expect(page.get_by_role("button", name="Undo: 1 clip marked")).to_be_visible()
    page.wait_for_timeout(500)
    settle(page)
    decided = decisions()
    assert (worst, "faulty") in decided
    logged = "SELECT count(*) FROM earlier_labels JOIN clips ON id = clip_id WHERE machine_id = ?"
    assert populated.catalogue.value(f"{logged} AND earlier_labels.reviewed", twin.id) == 0

    page.keyboard.down("h")
    expect(page.get_by_text(f"{7 - len(decided)} to review")).to_be_visible()
    settle(page)
    for _ in range(5):
        page.keyboard.down("h")
    page.keyboard.up("h")
    page.get_by_role("button", name="Exclude a stretch").click()
    expect(page.get_by_text("Leave speech")).to_be_visible()
    page.keyboard.press("f")
    page.wait_for_timeout(500)
    page.reload()
    expect(page.get_by_role("button", name="Undo: 1 clip marked healthy")).to_be_visible()
    assert len(decisions()) == len(decided) + 1


def test_two_tabs_and_another_process_see_each_others_work(visit, server, populated, twin, valve):
    first = visit("review", machine=twin.id)
    second = first.context.new_page()
    second.goto(server.url("review", machine=twin.id))
    second.get_by_role("tab", name="Clips").click()
    second.get_by_role("button", name="Mark healthy").click()
    expect(second.get_by_text("is out of date")).to_be_visible()
    import_recordings(populated, valve[1][20], twin.id)
    score_machine(populated, twin.id)
    for tab in (first, second):
        expect(tab.get_by_text("9 new clips")).to_be_visible()
        expect(tab.get_by_text("is out of date")).to_be_visible()


def test_deleting_a_machine_asks_first_and_names_the_models(visit, populated, twin):
    page = visit("machines")
    page.locator(f".st-key-machine_{twin.id}").get_by_role("button", name="Manage").click()
    page.get_by_role("tab", name="Delete").click()
    expect(page.get_by_text(f"{twin.name}, Model 1: bands")).to_be_visible()
    assert populated.clips.count(twin.id) == 20
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator(f".st-key-machine_{twin.id}")).to_have_count(0)
    assert (populated.clips.count(twin.id), populated.clips.count(1)) == (0, 20)


def test_the_inbox_is_assigned_in_bulk(visit, populated, valve):
    files = [Source(f"REC004{n}.flac", path) for n, path in enumerate(valve[1][-3:])]
    import_recordings(populated, files)
    page = visit("machines")
    page.get_by_label("To machine").fill("Route pump")
    page.get_by_role("option", name="Route pump").click()
    page.get_by_role("button", name="Assign all 3").click()
    expect(page.get_by_text("Moved 3 clips to Route pump")).to_be_visible()
    assert populated.clips.count(None) == 0


def test_an_interrupted_job_is_shown_and_runs_again(visit, populated, valve):
    machine = populated.machines.add("Interrupted")
    with populated.catalogue.transaction():
        job_id = queue_import(populated, machine.id, path=str(valve[0][0]))
        populated.jobs.finish(job_id, "interrupted", "")
    page = visit("clips", machine=machine.id)
    expect(page.get_by_text("Adding recordings to Interrupted was interrupted")).to_be_visible()
    page.locator(f".st-key-again_{job_id} button").click()
    expect(page.get_by_text("Added 1 recording.")).to_be_visible()
    assert populated.clips.count(machine.id) == 1
