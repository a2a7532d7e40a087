import re

import pytest
from playwright.sync_api import expect

from asd_core.audio.sources import Source
from asd_core.workspace.importing import import_recordings
from benchmarks.pages import PAGES
from benchmarks.server import settle

AWKWARD = "_fan_ *2* [a](b) <i> :smile: www.example.com a@example.com -> $x$ :red[x] `y`"


@pytest.mark.parametrize("kind", ["trained", "empty"])
def test_every_page_opens_and_asks_no_other_host(visit, populated, kind):
    machine = 1 if kind == "trained" else populated.machines.add("Nothing yet").id
    page = visit("map" if kind == "empty" else "machines", machine=machine)
    for name in [name for name in PAGES if kind == "empty" or name != "Map"]:
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        settle(page)
        assert page.get_by_test_id("stAlertContentError").all_inner_texts() == [], name


def test_the_clip_follows_the_user_in_the_url(visit):
    page = visit("spectrogram", machine=1, clip=14)
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Review").click()
    expect(page).to_have_url(re.compile(r"/review\?machine=1&clip=14$"))
    expect(page.get_by_text("normal_0013").first).to_be_visible()


def test_a_stale_or_mistyped_bookmark_still_opens(visit):
    page = visit("review", machine=1, clip=10**30, model="x", at="nan")
    expect(page.get_by_role("button", name="It is a fault")).to_be_visible()


def test_names_are_shown_as_typed(visit, populated):
    machine = populated.machines.add(AWKWARD)
    sound = populated.clips.source(populated.clips.get(1)).origin
    import_recordings(populated, Source(f"{AWKWARD} normal.wav", sound), machine.id)
    main = visit("clips", machine=machine.id).get_by_test_id("stMain")
    expect(main.locator("strong").first).to_have_text(AWKWARD)
    expect(main.get_by_text("such as")).to_contain_text(f"such as {AWKWARD} normal.wav")
    assert main.locator("a[href*='example'], li em, li code:text-is('y')").count() == 0
