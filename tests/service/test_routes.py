import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import HTTPException
from prometheus_client.parser import text_string_to_metric_families

from asd_core.errors import AsdError
from asd_core.service import clips, turns
from asd_core.service.limits import Limits, RateLimit
from asd_core.service.replies import Verdict
from asd_core.service.tokens import Tokens
from asd_core.workspace import store
from asd_core.workspace.training import train_model
from asd_core.workspace.watching import Watcher

CLIPS = "/v1/machines/Fan/clips"


def stored_files(workspace):
    return len(list(workspace.audio.folder.glob("*/*")))


def test_the_reply_is_the_line_that_watch_gives(client, trained, wav, tmp_path):
    sound = wav(80, fault="bearing", severity=1)
    reply = client.post(CLIPS, content=sound).json()
    assert (reply["verdict"], reply["machine"], reply["clip"]) == ("anomalous", "Fan", 20)
    assert trained.audio.path(trained.clips.get(20).content_hash).read_bytes() == sound
    (folder := tmp_path / "drop").mkdir()
    (folder / "a.wav").write_bytes(sound)
    lines = []
    Watcher(trained, folder, 1, settle_s=0, patience_s=0).look(lines.append)
    assert lines == [reply | {"file": str(folder / "a.wav")}]
    assert set(reply) == set(Verdict.model_fields)


def test_what_is_stated_is_stored_and_returned(client, trained, wav):
    stated = {"time": "2025-04-01T10:30:00", "rpm": 1480, "serial": "=A'1 <b>", "lot": "007"}
    reply = client.post(CLIPS, content=wav(80), params=stated | {"file": "2024-01-01.wav"}).json()
    assert {key: reply[key] for key in stated} == stated
    assert client.get("/v1/clips/20").json() == reply
    assert (trained.clips.get(20).serial, trained.clips.get(20).rpm) == (stated["serial"], 1480)


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "take 1"}])
def test_a_retry_counts_once_even_while_the_first_runs(client, trained, wav, headers):
    sound = wav(80)
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda _: client.post(CLIPS, content=sound, headers=headers), "1234")
        )
    assert all(reply.json() == replies[0].json() for reply in replies)
    assert sum("Idempotent-Replayed" in reply.headers for reply in replies) == 3
    assert trained.clips.count(1) == 20


def test_a_request_that_contradicts_an_earlier_one_is_refused_whole(client, trained, wav):
    key = {"Idempotency-Key": "1"}
    client.post(CLIPS, content=wav(80), headers=key, params={"serial": "A"})
    other_sound = client.post(CLIPS, content=wav(81), headers=key)
    other_unit = client.post(CLIPS, content=wav(80), params={"serial": "B"})
    assert (other_sound.status_code, other_unit.status_code) == (409, 409)
    assert "stuck" in other_unit.json()["detail"]
    assert (trained.clips.count(1), stored_files(trained)) == (20, 20)
    assert trained.clips.get(20).serial == "A"


def test_a_clip_waits_for_an_earlier_one_that_is_still_being_scored(client, wav, monkeypatch):
    begun, overtaken, hear = threading.Event(), threading.Event(), clips.hear

    def hear_the_first_last(intake, machine, post):
        if post.time.hour == 1:
            begun.set()
            overtaken.wait(60)
        heard = hear(intake, machine, post)
        overtaken.set()
        return heard

    def post(hour):
        return client.post(f"{CLIPS}?time=2025-04-01T0{hour}:00", content=wav(80 + hour)).json()

    monkeypatch.setattr(clips, "hear", hear_the_first_last)
    monkeypatch.setattr(turns, "_PATIENCE_S", 60)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, 1)
        begun.wait(60)
        assert (post(2)["clip"], first.result()["clip"]) == (21, 20)


def zipped(sound):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.wav", sound)
    return file.getvalue()


def test_bad_requests_say_why_and_store_nothing(client, trained, wav):
    sound = wav(80)
    for path, options, status, words in [
        ("/v1/machines/Typo/clips", {"content": sound}, 404, "no machine called 'Typo'"),
        (CLIPS, {}, 400, "empty"),
        (CLIPS, {"files": {"file": sound}}, 415, "form"),
        (f"{CLIPS}?file=a.zip", {"content": zipped(sound)}, 415, "not one recording"),
        (f"{CLIPS}?file=a.txt", {"content": b"words"}, 415, "not one recording"),
        (f"{CLIPS}?time=Monday", {"content": sound}, 422, "2025-03-01T14:30:00Z"),
        (f"{CLIPS}?time=9999-12-31T23:00:00-12:00", {"content": sound}, 422, "clock"),
        (f"{CLIPS}?time=1970-01-01T00:00:09", {"content": sound}, 422, "clock"),
        (f"{CLIPS}?serial_no=7", {"content": sound}, 422, "serial, lot"),
        (f"{CLIPS}?rpm=nan", {"content": sound}, 422, "rpm"),
        (f"{CLIPS}?rpm=-1", {"content": sound}, 422, "rpm"),
    ]:
        reply = client.post(path, **options)
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert (trained.clips.count(1), stored_files(trained)) == (19, 19)


def test_a_clip_with_no_name_is_called_by_unit_and_time_and_can_be_learned(client, trained, wav):
    reply = client.post(f"{CLIPS}?serial=NG 900rpm&time=2025-04-01T10:30", content=wav(80)).json()
    assert (reply["file"], reply["rpm"]) == ("NG 900rpm 2025-04-01 10.30.00", None)
    trained.clips.label([reply["clip"]], "healthy")
    train_model(trained, 1)
    assert trained.models.of(1)[0].healthy_count == 13


def test_what_cannot_be_judged_is_kept_and_never_normal(client, trained, wav):
    assert client.post(CLIPS, content=b"no sound").json()["verdict"] == "unusable"
    trained.machines.add("Line 1/Pump é")
    reply = client.post("/v1/machines/Line 1/Pump é/clips", content=wav(80)).json()
    assert (reply["verdict"], "no model" in reply["problem"]) == (None, True)
    assert client.get(f"/v1/clips/{reply['clip']}/explanation").status_code == 409
    assert client.get("/v1/machines/Line 1/Pump é").json()["trained"] is False


def test_a_damaged_model_does_not_cost_the_clip(client, trained, wav):
    trained.model_files.path(trained.models.get(1).content_hash).write_bytes(b"damaged")
    reply = client.post(CLIPS, content=wav(80)).json()
    assert (reply["verdict"], reply["clip"], "model 1" in reply["problem"]) == (None, 20, True)


def test_a_full_disk_is_no_acknowledgement(client, trained, wav, monkeypatch):
    assert client.get("/health").json() == {"status": "ok"}
    monkeypatch.setattr(store, "RESERVED_BYTES", 2**62)
    assert client.post(CLIPS, content=wav(80)).status_code == 503
    assert client.get("/health").status_code == 503
    assert trained.clips.count(1) == 19


def test_states_cases_explanations_and_metrics(client, wav):
    for seed in range(80, 85):
        line = client.post(CLIPS, content=wav(seed, fault="bearing", severity=1)).json()
    (machine,) = client.get("/v1/machines").json()
    assert machine == client.get("/v1/machines/fan").json()
    assert machine["state"] == line["state"] in ("alert", "urgent")
    case = client.get("/v1/machines/Fan/cases").json()[0]
    assert (case["number"], case["alarms"] >= 5) == (line["case"], True)
    why = client.get(f"/v1/clips/{line['clip']}/explanation").json()
    assert (why["verdict"], why["score"], bool(why["regions"])) == (
        "anomalous",
        line["score"],
        True,
    )
    assert client.get("/v1/clips/999").status_code == 404
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["asd_machine_state", "Fan", line["state"]] == 1
    assert samples["asd_machine_state", "Fan", "ok"] == 0
    assert samples["asd_clips_total", "Fan", "anomalous"] >= 5
    assert samples["asd_request_seconds_count", "post_clip", "200"] >= 5


def test_every_route_but_health_needs_a_token_that_is_not_revoked(client, trained):
    routes = [
        (method, path.format(name="Fan", clip=1))
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method in methods
        if path != "/health"
    ]
    assert ("post", CLIPS) in routes
    assert client.get("/v1/machines").status_code == 200
    secret = client.headers["Authorization"].split()[1]
    assert secret not in str([tuple(row) for row in trained.catalogue.rows("SELECT * FROM tokens")])
    Tokens(trained.catalogue).revoke(1)
    for header in (f"Bearer {secret}", "Bearer wrong", "Bearer ", ""):
        for method, path in routes:
            assert (
                client.request(method, path, headers={"Authorization": header}).status_code == 401
            )


def test_the_environments_token_holds_while_it_is_set_and_not_revoked(trained):
    tokens = Tokens(trained.catalogue)
    tokens.adopt("from-the-environment")
    assert tokens.holder("from-the-environment") == 1
    assert Tokens(trained.catalogue).holder("from-the-environment") is None
    tokens.revoke(1)
    assert tokens.holder("from-the-environment") is None
    with pytest.raises(AsdError, match="revoked"):
        Tokens(trained.catalogue).adopt("from-the-environment")


def test_size_is_limited_whether_or_not_it_is_declared(connect, wav):
    sound = wav(80)
    client = connect(Limits(body_bytes=len(sound)))
    for _ in range(5):
        for body in (sound + b"0", iter([sound, b"0"])):
            assert client.post(CLIPS, content=body).status_code == 413
        assert client.post(CLIPS, content=sound).status_code == 200


def test_rate_is_limited_for_each_token(connect):
    client = connect(Limits(requests_per_s=0.001))
    assert client.get("/v1/machines").status_code == 200
    refused = client.get("/v1/machines")
    assert (refused.status_code, int(refused.headers["Retry-After"]) > 900) == (429, True)
    times = iter([0, 0, 0, 0, 1])
    limit = RateLimit(1, lambda: next(times))
    limit.spend(1), limit.spend(1), limit.spend(2)
    with pytest.raises(HTTPException):
        limit.spend(1)
    limit.spend(1)
