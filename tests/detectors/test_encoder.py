"""The encoder detector: on small untrained networks of real architectures, and on Whisper."""

import json
import os
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers

import asd_core
from asd_core.audio.sound import Audio
from asd_core.cli import weights as weights_cli
from asd_core.detectors.base import TrainingData
from asd_core.detectors.encoder import embedding, network, store
from asd_core.detectors.encoder.bank import Bank
from asd_core.detectors.encoder.detector import Encoder, EncoderSettings
from asd_core.detectors.encoder.pooling import frame_weights, pool
from asd_core.neural import seeded
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.synthetic.machines import machine_sound

RATE = 16_000
SMALL = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
WAVES = SMALL | {"intermediate_size": 16, "conv_dim": [8] * 7}
ARCHITECTURES = {
    "audio-spectrogram-transformer": ("AST", SMALL | {"intermediate_size": 16}),
    "wavlm": ("Wav2Vec2", WAVES),
    "hubert": ("Wav2Vec2", WAVES),
    "wav2vec2-bert": ("SeamlessM4T", SMALL | {"intermediate_size": 16}),
    "encodec": ("Encodec", {"hidden_size": 8, "num_filters": 4, "codebook_size": 4}),
    "clap": (
        "Clap",
        {
            "text_config": SMALL | {"intermediate_size": 16, "vocab_size": 8},
            "audio_config": {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4}
            | {"num_attention_heads": [1] * 4},
        },
    ),
}


def untrained(folder, kind="audio-spectrogram-transformer", seed=0):
    front_end, sizes = ARCHITECTURES[kind]
    # The default is published with its classifier on top.
    auto = transformers.AutoModel if front_end != "AST" else transformers.ASTForAudioClassification
    config = transformers.AutoConfig.for_model(kind, **sizes)
    with seeded(seed):
        (auto(config) if front_end == "AST" else auto.from_config(config)).save_pretrained(folder)
    getattr(transformers, f"{front_end}FeatureExtractor")().save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def nothing_kept(tmp_path, monkeypatch):
    monkeypatch.setenv(store.FOLDER_VARIABLE, str(tmp_path / "list"))
    monkeypatch.delenv(embedding.FOLDER_VARIABLE, raising=False)
    embedding._kept.clear()


@pytest.fixture(scope="module")
def ast(tmp_path_factory):
    return untrained(tmp_path_factory.mktemp("encoders") / "small-ast")


@pytest.fixture
def clips(write):
    return [write(f"{seed}.wav", pump(seed)) for seed in range(6)]


@pytest.fixture
def passes(monkeypatch):
    """Each sound that goes through a network."""
    heard, tokens = [], network.Network.tokens
    monkeypatch.setattr(
        network.Network, "tokens", lambda self, s: heard.append(s.tobytes()) or tokens(self, s)
    )
    return heard


def pump(seed, seconds=2, rate=RATE):
    return machine_sound("pump", seed=seed, duration_s=seconds, rate=rate)


def with_hiss(samples, hz=(3000, 4000), seconds=(1.2, 1.5)):
    spectrum = np.fft.rfft(np.random.default_rng(7).normal(0, 8 * samples.std(), len(samples)))
    bins, time = np.fft.rfftfreq(len(samples), 1 / RATE), np.arange(len(samples)) / RATE
    hiss = np.fft.irfft(spectrum * (bins > hz[0]) * (bins < hz[1]))
    return (samples + hiss * (time > seconds[0]) * (time < seconds[1])).astype(np.float32)


def fitted(model, rate=RATE, **settings):
    detector = Encoder(EncoderSettings(str(model), **settings), Setup(rate, 2))
    healthy = [detector.describe(pump(seed, rate=rate)) for seed in range(5)]
    detector.fit(TrainingData(healthy, list("abcde"), [""] * 5), silent)
    return detector


def test_pooling_weighs_a_frame_by_its_distance_from_the_mean():
    vectors = np.array([[[1.0, 0], [1, 0], [1, 0], [1, 4]]])
    np.testing.assert_allclose(frame_weights(vectors, 2), np.array([[16, 16, 16, 36]]) / 84)
    np.testing.assert_allclose(pool(vectors, np.arange(4.0), 0)["pooled"], [[0.5**0.5] * 2])


def test_each_row_has_its_own_reference_and_is_counted_in_its_spacing():
    dense, sparse = [0.0, 1, 2], [100.0, 103, 106]
    rows = np.array([dense + sparse, sparse + dense]).T[..., None]
    ratios, nearest = Bank.of(list(rows), neighbours=1).match(np.array([[-2.0], [-0.5]]))
    np.testing.assert_allclose(ratios, [2, 0.5])
    assert nearest.tolist() == [[0], [0]]
    np.testing.assert_allclose(Bank.of(list(rows), 1).match(np.array([[112.0]]))[0], [2])


def test_a_lone_reference_forgives_little_and_copies_do_not_divide_by_zero():
    windows = [np.array([[value]]) for value in (0.0, 1, 2, 3, 1000)]
    assert Bank.of(windows, 1).match(np.array([[1010.0]]))[0] == 5
    assert Bank.of(windows, 1, vouched=[4]).match(np.array([[1010.0]]))[0] == 10
    assert np.isfinite(Bank.of([windows[1]] * 3, 4).match(windows[2])[0])


def test_the_defaults_rows_are_the_librarys_hidden_states(ast):
    sound, checkpoint = pump(0), store.locate(str(ast))
    inputs = transformers.ASTFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="pt")
    states = transformers.ASTModel.from_pretrained(ast)(**inputs, output_hidden_states=True)
    expected = states.hidden_states[2][0, 2:].reshape(12, 101, 16)[:, :19].detach()
    tokens = network.load(checkpoint, checkpoint.digest, 2).tokens(sound)
    np.testing.assert_allclose(tokens.vectors, expected, atol=1e-5)


@pytest.mark.parametrize("hz", [(600, 900), (3000, 4000), (6400, 7400)])
def test_evidence_says_where_and_when(ast, hz):
    detector = fitted(ast)
    frames = detector.evidence(detector.describe(with_hiss(pump(9), hz))).frames
    row, frame = np.unravel_index(frames.plane.argmax(), frames.plane.shape)
    assert frames.edges_hz[row] < hz[1] and frames.edges_hz[row + 1] > hz[0]
    assert 1.15 < frames.times_s[frame] < 1.55


def test_sound_beyond_the_networks_ten_seconds_is_heard(ast):
    detector = fitted(ast)
    late = detector.describe(with_hiss(pump(9, 14), seconds=(12, 13)))
    frames = detector.evidence(late).frames
    assert 12 < frames.times_s[frames.excess.argmax()] < 13


def test_rates_other_than_the_encoders(ast):
    wide, narrow = fitted(ast, 48_000), fitted(ast, 8000)
    assert "nothing above 7.6 kHz" in wide.notes["remark"]
    assert narrow.describe(pump(0, rate=8000))["edges_hz"][-1] <= 4000
    features = wide.describe(pump(9, rate=48_000))
    assert wide.narrowed(features, 7000) is features
    assert wide.narrowed(features, 3500) is None


@pytest.mark.parametrize("kind", list(ARCHITECTURES)[1:])
def test_other_architectures(kind, tmp_path, only_the_stand_in_hub):
    detector = fitted(untrained(tmp_path / kind, kind))
    usual, faulty = (detector.describe(s) for s in (pump(9), with_hiss(pump(9), seconds=(0, 2))))
    assert not np.array_equal(faulty["pooled"], usual["pooled"])
    assert detector.score(usual) > detector.score(detector.describe(pump(0)))
    assert detector.embed(detector.describe(pump(9, 0.5))).shape == detector.embed(usual).shape
    frames = detector.evidence(faulty).frames
    assert frames is None if kind == "clap" else 1.8 < frames.times_s[-1] < 2


def test_each_window_is_embedded_once(ast, clips, passes, tmp_path, monkeypatch):
    monkeypatch.setenv(embedding.FOLDER_VARIABLE, str(tmp_path / "embeddings"))
    model = asd_core.train(clips[:5], "encoder", settings={"model": ast})
    scores = model.score(clips).score
    model.explain(clips[5])
    assert len(set(passes)) == len(passes) > len(clips)
    passes.clear()
    embedding._kept.clear()
    assert model.score(clips).score.equals(scores)
    assert not passes


def test_beside_bands_either_branch_raises_the_alarm(ast, write, tmp_path):
    healthy = [write(f"{seed}.wav", pump(seed, rate=48_000), 48_000) for seed in range(8)]
    model = asd_core.train(healthy, "encoder", settings={"model": ast, "beside_bands": True})
    assert [branch.detector.name for branch in model.branches] == ["bands", "encoder"]
    alone = asd_core.train(healthy, "encoder", settings={"model": ast})
    bands = asd_core.train(healthy)
    np.testing.assert_allclose(model.held_out.scores[:, 0], bands.held_out.scores[:, 0])
    for rate in (0.5, 0.01):
        moved = model.branches[1].detector.gain * alone.calibration.threshold(rate)
        moved += model.branches[1].detector.offset
        assert moved == pytest.approx(bands.calibration.threshold(rate))

    sound = pump(20, rate=48_000)
    whine = sound + sound.std() * np.sin(2 * np.pi * 15_000 / 48_000 * np.arange(len(sound)))
    new = [write("usual.wav", sound, 48_000), write("whine.wav", whine, 48_000)]
    new.append(write("narrow.wav", Audio(sound[None], 48_000).resampled(11_025).samples, 11_025))
    assert alone.score(new).verdict.tolist() == ["normal", "normal", "unusable"]
    table = model.score(new)
    assert table.verdict[1] == "anomalous" and set(table.verdict[::2]) <= {"normal", "check"}
    assert "15" in model.explain(new[1]).summary
    model.save(tmp_path / "pump.asd")
    assert asd_core.load_model(tmp_path / "pump.asd").score(new).score.equals(table.score)
    model.branches[1].detector.offset += 30
    assert model.assess(new[0]).score > model.threshold


def test_a_model_names_its_folders_weights_but_not_its_path(
    ast, clips, tmp_path, only_the_stand_in_hub
):
    folder = shutil.copytree(ast, tmp_path / "private place" / "mine")
    model = asd_core.train(clips[:5], "encoder", settings={"model": folder})
    model.save(tmp_path / "pump.asd")
    assert b"private place" not in (tmp_path / "pump.asd").read_bytes()
    scores = model.score(clips).score
    embedding._kept.clear()

    moved = shutil.copytree(folder, tmp_path / "usb")
    untrained(folder, seed=1)
    loaded = asd_core.load_model(tmp_path / "pump.asd")
    with pytest.raises(asd_core.AsdError, match="needs the encoder mine, with the weights"):
        loaded.score(clips)
    weights_cli.command(encoder=str(moved))
    assert loaded.score(clips).score.equals(scores)


def test_the_default_is_downloaded_only_on_request(ast, clips, hub, tmp_path):
    hub.files = {each.name: each.read_bytes() for each in ast.iterdir()}
    hub.files |= {"modeling.py": b"", "pytorch_model.bin": b""}
    with pytest.raises(asd_core.AsdError, match=f"--encoder {store.DEFAULT_MODEL} --download"):
        asd_core.train(clips, "encoder")
    assert not hub.requests
    weights_cli.command(download=True, encoder="default")
    assert not any(word in str(hub.requests) for word in ("modeling", ".bin", "hf_made_up"))

    hub.requests.clear()
    asd_core.train(clips[:5], "encoder").save(tmp_path / "pump.asd")
    shutil.rmtree(tmp_path / "hub cache")
    loaded = asd_core.load_model(tmp_path / "pump.asd")
    assert f"{store.DEFAULT_MODEL} (revision c0ffee0)" in loaded.how_it_listens[-1]
    with pytest.raises(asd_core.AsdError, match=f"--revision {hub.commit} --download"):
        loaded.score(clips[5])
    assert not hub.requests
    weights_cli.command(download=True, encoder=store.DEFAULT_MODEL, revision=hub.commit)
    assert loaded.score(clips[5]).score.notna().all()


@pytest.mark.parametrize(
    ("trouble", "words"),
    [({"status": 403}, "refused"), ({"breaks_off": "model.safetensors"}, "broke off")],
)
def test_a_failed_download_is_not_taken_for_an_encoder(ast, hub, trouble, words):
    hub.files = {each.name: each.read_bytes() for each in ast.iterdir()}
    vars(hub).update(trouble)
    with pytest.raises(asd_core.AsdError, match=words):
        store.download()
    assert "not on this computer" in Encoder.unavailable(EncoderSettings())
    hub.status, hub.breaks_off = 200, None
    assert store.download().digest == store.locate(str(ast)).digest


def test_a_checkpoints_own_code_is_never_run(ast, tmp_path, only_the_stand_in_hub):
    folder = shutil.copytree(ast, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": "some/kernel"}))
    fitted(folder)
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(asd_core.AsdError, match="code of its own"):
        fitted(folder)
    assert not (tmp_path / "ran").exists()


def test_what_is_no_encoder_is_told_so(ast, tmp_path):
    with pytest.raises(asd_core.AsdError, match="neither a folder"):
        fitted(tmp_path)
    with pytest.raises(asd_core.AsdError, match="has 3 layers"):
        fitted(ast, layer=4)
    weights = shutil.copytree(ast, tmp_path / "copy") / "model.safetensors"
    safetensors.torch.save_file({"other": torch.zeros(1)}, weights)
    with pytest.raises(asd_core.AsdError, match="weights lack"):
        fitted(weights.parent)
    weights.write_bytes((ast / weights.name).read_bytes()[:5000])
    with pytest.raises(asd_core.AsdError, match="if it is damaged"):
        fitted(weights.parent)


@pytest.fixture(scope="module")
def whisper():
    """The real weights, 150 MB, which are downloaded only where `CI` is set."""
    from tests.conftest import lacking

    try:
        return (store.download if os.environ.get("CI") else store.locate)("openai/whisper-tiny")
    except asd_core.AsdError as error:
        lacking(str(error))


def test_whisper_without_padding_is_whisper(whisper):
    sound = pump(0, 30)
    inputs = transformers.WhisperFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="pt")
    encoder = transformers.WhisperModel.from_pretrained(whisper.folder).encoder
    del encoder.layers[2:]
    with torch.inference_mode():
        expected = encoder(**inputs, output_hidden_states=True).hidden_states[1][0]
    ours = network.load(whisper, whisper.digest, 0)._run(sound)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_whisper_finds_and_explains_a_real_gears_faults(whisper, gear):
    training, healthy, faulty = gear
    model = asd_core.train(training[::3], "encoder", settings={"model": whisper.name})
    assert (model.score(healthy).verdict == "anomalous").mean() < 0.2
    assert (model.score(faulty).verdict == "anomalous").mean() > 0.8
    why = model.explain(faulty[0])
    assert why.regions[0].high_hz and len(why.frames.excess) == 32


def test_train_downloads_only_after_consent(ast, hub):
    from streamlit.testing.v1 import AppTest

    hub.files, hub.status = {each.name: each.read_bytes() for each in ast.iterdir()}, 403
    app = AppTest.from_string(
        "from asd_core.workspace.models import TrainOptions\n"
        "from pages.widgets.train.train_form import _asks_for_weights\n"
        "_asks_for_weights(TrainOptions('encoder'))",
        default_timeout=60,
    ).run()
    assert app.button[0].disabled and not hub.requests
    assert "refused" in app.checkbox[0].check().run().button[0].click().run().error[0].value
    hub.status = 200
    assert not app.button[0].click().run().button
    assert Encoder.unavailable(EncoderSettings()) is None
