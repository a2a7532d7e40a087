import socket

import psutil
from playwright.sync_api import expect

from benchmarks.server import settle


def upload(page, paths):
    expect(page.get_by_text("These recordings are")).to_be_visible()
    settle(page)
    page.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(paths)
    page.get_by_role("button", name="Add recordings").click()


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def test_healthy_clips_in_verdicts_out_and_all_there_after_a_restart(
    page, own_server, valve, tmp_path
):
    healthy, faulty = ([path for path in paths if "source" in path.name] for paths in valve)
    broken = tmp_path / "minutes.wav"
    broken.write_text("These are the minutes of a meeting.")

    page.goto(own_server.url())
    page.get_by_label("Machine name").fill("Valve 7")
    page.get_by_role("button", name="Add machine").click()
    upload(page, healthy[:20])
    page.get_by_role("button", name="Next: train").click()
    expect(page.get_by_text("20 healthy recordings")).to_be_visible()
    page.locator(".st-key-train button").click()
    expect(page.get_by_role("heading", name="Model 1: bands")).to_be_visible()
    expect(page.get_by_text("The threshold")).to_contain_text("false alarms")

    go(page, "Clips")
    upload(page, [*healthy[20:23], *faulty[:4], broken])
    expect(page.get_by_text("Added 8 recordings")).to_contain_text("minutes.wav: ")
    go(page, "Review")
    expect(page.get_by_text("8 new clips")).to_be_visible()
    page.get_by_role("tab", name="Clips").click()
    expect(page.locator(".st-key-queue_list button").first).to_contain_text("anomaly")
    page.locator(".st-key-queue_list button").first.click()
    page.get_by_role("button", name="Explain").click()
    expect(page.get_by_role("heading", name="Explain", exact=True)).to_be_visible()
    reason = page.locator(".verdict .summary")
    expect(reason).to_contain_text("Hz")
    said, bookmark = reason.inner_text(), page.url

    listening = psutil.Process(own_server.process.pid).net_connections("inet")
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert {each.raddr.ip for each in listening if each.raddr} == {"127.0.0.1"}
    assert all(each.type == socket.SOCK_STREAM for each in listening)

    page.goto("about:blank")
    assert "Traceback" not in own_server.stop()
    own_server.start()
    page.goto(bookmark)
    expect(reason).to_have_text(said)
    expect(page.get_by_text("Look closer")).to_be_visible()
    go(page, "Review")
    expect(page.locator("p", has_text="8 new clips")).to_contain_text("Anomalous")
