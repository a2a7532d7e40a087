import io
import itertools
import json
import logging
import socket
from datetime import datetime

import pytest
from streamlit.testing.v1 import AppTest

from asd_core.alerts import senders
from asd_core.alerts.changes import queue_changes
from asd_core.alerts.courier import Courier
from asd_core.alerts.targets import Targets
from asd_core.audio.sources import Source
from asd_core.cli.main import main
from asd_core.errors import AsdError
from asd_core.service.tokens import Tokens
from asd_core.workspace.intake import Intake
from asd_core.workspace.jobs import Jobs
from asd_core.workspace.scoring import keep_scored
from asd_core.workspace.worker import run_waiting
from pages.widgets.shell import ROOT
from tests.service.servers import PASSWORD, broker, free_port, mail_server, web_server

WAYS = {
    "E-Mail": (mail_server, "mailto://asd:{}@127.0.0.1:{}?from=a@example.com&to=b@example.com"),
    "JSON": (web_server, "json://asd:{}@127.0.0.1:{}/hook"),
    "Webhook": (web_server, "http://127.0.0.1:{1}/hook?key={0}"),
    "MQTT": (broker, "mqtt://asd:{}@127.0.0.1:{}/plant/asd"),
}
LONG_AGO = datetime(2025, 3, 2)
"""When the trained machine was not yet overdue."""


def address(kind, port, password=PASSWORD):
    return WAYS[kind][1].format(password, port)


@pytest.fixture(autouse=True)
def _no_worker(monkeypatch):
    monkeypatch.setattr(Jobs, "tend", lambda _: None)


@pytest.fixture
def hear(trained, wav):
    """Gives the fan new recordings, and then its state."""
    intake, seeds = Intake(trained), itertools.count(100)

    def add(count, **options):
        for _ in range(count):
            clip = intake.keep(intake.hear(Source("a.wav", wav(next(seeds), **options)), 1))
        return intake.line(clip)["state"]

    return add


def waiting(workspace, target=1):
    statement = "SELECT alert FROM outbox WHERE target_id = ? ORDER BY id"
    alerts = map(json.loads, workspace.catalogue.column(statement, target))
    return [(alert["event"], alert["previous"], alert["state"]) for alert in alerts]


def test_each_change_is_told_once_and_no_clip_is(trained, hear):
    assert hear(8) == "ok"
    queue_changes(trained)
    targets = Targets(trained)
    targets.add("All", address("Webhook", free_port()))
    targets.add("Boss", address("Webhook", free_port()), serious_only=True)
    states = ["ok"]
    for options in [{}] * 2 + [{"fault": "bearing", "severity": 1}] * 8:
        states.append(hear(1, **options))
        queue_changes(trained)
        queue_changes(trained)
    changes = [("state", *pair) for pair in itertools.pairwise(states) if pair[0] != pair[1]]
    assert changes[0] == ("state", "ok", "watch")
    assert states[-1] in ("alert", "urgent")
    assert (waiting(trained), waiting(trained, 2)) == (changes, changes[1:])


def test_silence_is_told_once_and_so_is_its_end(trained, hear):
    Targets(trained).add("All", address("Webhook", free_port()))
    queue_changes(trained)
    assert waiting(trained) == []
    for now in (LONG_AGO, LONG_AGO, None, None):
        queue_changes(trained, now)
    assert [event for event, *_ in waiting(trained)] == ["heard", "silent"]


def test_a_history_that_is_half_scored_tells_nobody(trained, hear):
    assert hear(6, fault="bearing", severity=1) in ("alert", "urgent")
    Targets(trained).add("All", address("Webhook", free_port()))
    trained.catalogue.rows("DELETE FROM scores WHERE clip_id > 18")
    queue_changes(trained)
    keep_scored(trained)
    with trained.jobs.lock("quick"):
        run_waiting(trained, "quick")
    queue_changes(trained)
    assert waiting(trained) == []


@pytest.mark.parametrize("kind", WAYS)
def test_alerts_are_kept_while_the_server_is_down_and_arrive_in_order(
    kind, trained, tmp_path, caplog
):
    caplog.set_level(logging.INFO)
    port, targets, now = free_port(), Targets(trained), [0]
    trained.machines.rename(1, "Lüfter <b>")
    assert targets.add("Them", address(kind, port)).kind == kind
    queue_changes(trained, LONG_AGO)

    def one_round(courier):
        courier.look()
        courier.wait()
        return targets.get(1)

    failed = one_round(first := Courier(trained, lambda: now[0]))
    assert (failed.waiting, "reached" in failed.problem) == (2, True)
    with WAYS[kind][0](port, tmp_path) as received:
        assert one_round(first).waiting == 2, "it pauses between tries"
        now[0] += 60
        after = one_round(Courier(trained) if kind == "MQTT" else first)
        assert (after.waiting, after.problem) == (0, "")
        one_round(first)
        targets.test(1)
        assert [received.get(timeout=30)["title"] for _ in range(3)] == [
            "Lüfter <b> is heard again",
            "SILENT: Lüfter <b> is not heard",
            "A test from ASD Workbench",
        ]
    assert "are kept" in caplog.text
    assert PASSWORD not in caplog.text + repr(failed)
    files = [path for path in trained.folder.rglob("*") if path.is_file()]
    (holder,) = [path for path in files if PASSWORD.encode() in path.read_bytes()]
    assert holder.stat().st_mode & 0o077 == 0
    targets.remove(1)
    assert not holder.exists()


def test_a_refusal_is_no_delivery(trained, tmp_path):
    targets = Targets(trained)
    for kind, server, words in [
        ("Webhook", lambda port: web_server(port, status=302), "302"),
        ("JSON", lambda port: web_server(port, status=500), "500"),
        ("MQTT", lambda port: broker(port, tmp_path), "password"),
        ("E-Mail", mail_server, "password"),
    ]:
        with server(port := free_port()), pytest.raises(AsdError, match=words):
            targets.test(targets.add(kind, address(kind, port, "wrong")).id)


def test_a_server_that_hangs_delays_no_other(trained, monkeypatch):
    monkeypatch.setattr(senders, "PATIENCE_S", 600)
    targets, courier, port = Targets(trained), Courier(trained), free_port()
    with socket.create_server(("127.0.0.1", 0)) as mute, web_server(port) as received:
        targets.add("Mute", address("MQTT", mute.getsockname()[1]))
        targets.add("Awake", address("Webhook", port))
        queue_changes(trained, LONG_AGO)
        courier.look()
        assert [received.get(timeout=30)["machine"] for _ in range(2)] == ["Fan", "Fan"]
        mute.close()
        courier.wait()
    assert [target.waiting for target in targets.all()] == [2, 0]


@pytest.mark.parametrize(
    "typed", ["", "{}", "what://{}", "https://", "http://a:{}/b@c", "mqtt://a:{}@b/#", "mailto://"]
)
def test_a_bad_address_is_refused_without_being_quoted(typed, trained, caplog, capsys):
    with pytest.raises(AsdError, match="address") as refusal:
        Targets(trained).add("Them", typed.format(PASSWORD))
    assert PASSWORD not in f"{refusal.value} {caplog.text} {capsys.readouterr()}"
    assert Targets(trained).all() == []


def test_watch_sends_what_its_clips_changed(trained, wav, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def asd(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        assert not ended.value.code

    (folder := tmp_path / "drop").mkdir()
    for seed in range(100, 106):
        (folder / f"{seed}.wav").write_bytes(wav(seed, fault="bearing", severity=1))
    with web_server(port := free_port()) as received:
        monkeypatch.setattr("sys.stdin", io.StringIO(address("Webhook", port) + "\n"))
        asd("alerts", "--add", "Them")
        asd("watch", str(folder), "--machine", "Fan", "--once", "--settle", "0")
    assert {"alert", "urgent"} & {alert["state"] for alert in received.queue}
    assert PASSWORD not in str(capsys.readouterr())


def test_the_page_shows_a_token_once_and_an_address_never(trained):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=90)
    app.switch_page("pages/connect.py").run()

    def press(label):
        next(button for button in app.button if button.label == label).click().run()
        assert not app.exception

    with web_server(port := free_port()) as received:
        app.text_input("target_name").input("Them")
        app.text_input("target_address").input(address("Webhook", port))
        press("Add recipient")
        assert app.text_input("target_address").value == ""
        press("Send a test")
        assert received.get(timeout=30)["event"] == "test"
    press("Send a test")
    assert "reached" in app.error[0].value
    assert PASSWORD not in str([each.value for each in (*app.markdown, *app.error, *app.caption)])
    app.text_input("token_name").input("Bench")
    press("Make token")
    secret = app.code[0].value
    assert Tokens(trained.catalogue).holder(secret) == 1
    assert secret not in [each.value for each in app.run().code]
    press("Revoke for good")
    assert Tokens(trained.catalogue).holder(secret) is None
