"""Exports, engines, pairings and streaming, for every kind of model."""

import io
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile

import ttsbook
from ttsbook.book import checkpoint
from ttsbook.cli.main import main
from ttsbook.engines.lite import VARIABLE
from ttsbook.engines.openvino import has_bf16
from ttsbook.export.voice import export_voice
from ttsbook.paddlespeech.importing import import_voice
from ttsbook.voice.folder import TILED_VOCODER, read_manifest, voice_folder
from ttsbook.voice.sentence_files import read_sentence_file
from ttsbook.voice.voice import SkippedTextWarning

DATA = Path(__file__).parent / "data"
LONG = "Nobody on the quay had expected rain, and the few who carried umbrellas were soon sharing."
TEXTS = {"en": "Hello there, old friend.", "zh": "你好，今天天气很好。"}
PAIRS = {
    "speedyspeech": "style_melgan",
    "fastspeech2": "hifigan",
    "fastspeech2_conformer": "istftnet",
    "fastspeech2_speakers": "mb_melgan",
    "tacotron2": "pwgan",
    "transformer_tts": "waveflow",
}
needs_lite = pytest.mark.skipif(VARIABLE not in os.environ, reason=f"{VARIABLE} is not set")
pytestmark = pytest.mark.filterwarnings("ignore::ttsbook.voice.voice.SkippedTextWarning")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Makes a voice, with no graphs, of the tiny seeded releases that are named."""
    root = tmp_path_factory.mktemp("imported")

    def voice(*names):
        if not (folder := root / "+".join(names)).exists():
            import_voice([DATA / "releases" / name for name in names], folder, graphs=False)
        return folder

    return voice


def edit_manifest(folder, change):
    manifest = json.loads((folder / "voice.json").read_bytes())
    change(manifest)
    (folder / "voice.json").write_text(json.dumps(manifest))


@pytest.mark.filterwarnings("ignore:waveflow cannot be a graph")
@pytest.mark.parametrize(
    ("model", "kind"),
    [
        *((model, "onnx") for model in PAIRS),
        *((model, "static") for model in ("fastspeech2", "tacotron2", "transformer_tts")),
        *(pytest.param(model, "lite", marks=needs_lite) for model in list(PAIRS)[:4]),
    ],
)
def test_an_export_speaks_as_paddle_does(imported, tmp_path, model, kind):
    source = imported(model, PAIRS[model])
    graphs = export_voice(source, tmp_path / "out", kind)
    assert len(graphs) == 2 - (PAIRS[model] == "waveflow")
    original, exported = (
        ttsbook.load_voice(folder, threads=1) for folder in (source, tmp_path / "out")
    )
    assert (original.painter.part.engine, exported.painter.part.engine) == ("paddle", kind)
    controls = {"speaker": original.speakers[-1], "seed": 3, "energy": 0.5}
    controls |= {} if original.painter.takes_steps else {"speed": 0.7}
    text = TEXTS[original.language]
    wanted, found = (voice.speak(text, **controls) for voice in (original, exported))
    assert found.words == wanted.words and found.words[-1].end <= found.duration + 1e-9
    assert wanted.audio.std() > 1e-3
    np.testing.assert_allclose(found.audio, wanted.audio, atol=5e-3)
    streamed = np.concatenate(
        [part.audio for part in exported.stream(text, **controls, hurry=True)]
    )
    np.testing.assert_allclose(streamed, found.audio, atol=1e-4)


@pytest.mark.parametrize("name", ["hifigan", "istftnet", "pwgan", "mb_melgan"])
def test_a_vocoders_blocks_add_up_to_the_whole(imported, name):
    vocoder = ttsbook.load_voice(imported(name)).vocoder
    mel = np.random.default_rng(0).normal(-2.5, 0.7, (90, vocoder.mel.n_mels)).astype(np.float32)
    blocks = list(vocoder.blocks(mel, seed=1, first=8))
    assert len(blocks) == 3
    np.testing.assert_allclose(np.concatenate(blocks), vocoder.waveform(mel, seed=1), atol=1e-4)


def test_a_long_sentence_starts_early_and_keeps_its_words():
    voice, text = ttsbook.load_voice("en", threads=2), f'{LONG[:25]} <break time="1s"/> {LONG[25:]}'
    whole, parts = voice.speak(text, energy=4), list(voice.stream(text, energy=4, hurry=True))
    assert len(list(voice.stream(text))) == 1
    assert parts[0].duration < whole.duration / 5
    assert np.array_equal(whole.audio, np.concatenate([part.audio for part in parts]))
    starts = [part.offset + word.start for part in parts for word in part.words]
    assert starts == pytest.approx([word.start for word in whole.words])


@pytest.mark.parametrize("language", TEXTS)
def test_a_lone_sentence_is_the_same_on_two_threads(language):
    one, two = (ttsbook.load_voice(language, threads=threads) for threads in (1, 2))
    for speed in (0.3, 0.6, 0.9, 1.0):
        text = TEXTS[language]
        assert np.array_equal(one.speak(text, speed).audio, two.speak(text, speed).audio)


def test_a_stored_format_1_voice_opens_whole():
    folder = DATA / "voice_format_1"
    assert read_manifest(folder)["format"] == 1
    speech = ttsbook.load_voice(folder).speak("Hi.", speed=1.3, pitch=2)
    recorded, _ = soundfile.read(DATA / "voice_format_1.flac")
    np.testing.assert_allclose(speech.audio, recorded, atol=2e-3 * np.abs(recorded).max() + 4e-5)
    in_paddle = ttsbook.load_voice(folder, engine="paddle").speak("Hi.", speed=1.3, pitch=2)
    np.testing.assert_allclose(in_paddle.mel, speech.mel, atol=1e-3)


@pytest.mark.parametrize("engine", [None, "paddle"])
def test_a_stored_format_2_voice_opens_whole(engine):
    """A TransformerTTS exported by 0.2.0, whose step kept its cache in one array."""
    speech = ttsbook.load_voice(DATA / "voice_format_2", engine=engine).speak("Hi.", seed=1)
    np.testing.assert_allclose(speech.mel, np.load(DATA / "voice_format_2.npy"), atol=1e-3)
    assert speech.audio.any()


@pytest.mark.parametrize("name", ["hifigan", "mb_melgan", "pwgan"])
def test_a_tiled_vocoder_gives_paddles_samples(tmp_path, name):
    export_voice(checkpoint(name), tmp_path / "out")
    vocoder, plain = (
        ttsbook.load_voice(tmp_path / "out", engine=engine).vocoder for engine in (None, "paddle")
    )
    assert vocoder.part.graphs["vocoder"].path.name == TILED_VOCODER
    mel = ttsbook.load_voice("en").speak(LONG).mel
    assert len(list(vocoder.blocks(mel))) > 1
    for frames in (1, 2, 37, len(mel)):
        found, wanted = (way.waveform(mel[-frames:], seed=1) for way in (vocoder, plain))
        np.testing.assert_allclose(found, wanted, atol=2e-5)
    assert wanted.std() > 0.01
    (tmp_path / "out" / TILED_VOCODER).write_bytes(b"")
    with pytest.raises(ValueError, match=f"{TILED_VOCODER}.*checksum"):
        ttsbook.load_voice(tmp_path / "out")


def test_parts_of_different_folders_pair_only_if_their_mels_agree(imported):
    assert ttsbook.load_voice(checkpoint("fastspeech2"), vocoder="en").speak("Hi.").audio.any()
    assert ttsbook.load_voice("en", vocoder=checkpoint("hifigan")).speak("Hi.").audio.any()
    with pytest.raises(ValueError, match=r"does not fit.*sample_rate"):
        ttsbook.load_voice("en", vocoder=imported("hifigan"))
    with pytest.raises(ValueError, match="no vocoder"):
        ttsbook.load_voice(checkpoint("fastspeech2"))


def test_a_model_without_pitch_has_it_read_from_the_mel(tmp_path):
    copy = shutil.copytree(voice_folder("en"), tmp_path / "copy")
    graphs = {"format": "onnx", "precision": "fp32", "stages": ["vocoder"], "pitch": True}
    deaf = {**graphs, "stages": ["encoder", "decoder"], "pitch": False}
    edit_manifest(copy, lambda m: m.update(format=2, graphs={"acoustic": deaf, "vocoder": graphs}))
    told, read = (ttsbook.load_voice(name).speak(TEXTS["en"]).f0 for name in ("en", copy))
    both = (told > 0) & (read > 0)
    assert both.mean() > 0.4 and 0 < np.median(np.abs(read[both] / told[both] - 1)) < 0.03


@pytest.mark.parametrize(
    ("names", "controls", "complaint"),
    [
        (("tacotron2", "pwgan"), {"speed": 2}, "speed cannot be set"),
        (("tacotron2", "pwgan"), {"pitch": 2}, "cannot change its pitch"),
        (("fastspeech2", "hifigan"), {"pitch": 2}, "cannot change its pitch"),
        (("fastspeech2", "hifigan"), {"speaker": np.ones(4)}, "not a vector"),
        (("fastspeech2", "hifigan"), {"seed": -1}, "seed"),
        (("fastspeech2_vector", "hifigan"), {}, "needs a speaker"),
        (("fastspeech2_vector", "hifigan"), {"speaker": [1.0]}, "not a vector of"),
        (("hifigan",), {}, "only a vocoder"),
        (("erniesat", "hifigan"), {}, "ttsbook edit"),
    ],
)
def test_what_a_model_cannot_do_is_refused(imported, names, controls, complaint):
    with pytest.raises(ValueError, match=complaint):
        ttsbook.load_voice(imported(*names)).stream(TEXTS["zh"], **controls)


def test_a_speaker_vector_comes_from_an_array_or_a_file(imported, tmp_path):
    voice = ttsbook.load_voice(imported("fastspeech2_vector", "hifigan"))
    vector = np.random.default_rng(0).normal(size=voice.painter.part.config["speaker_vector"])
    np.save(tmp_path / "me.npy", vector[None])
    np.save(tmp_path / "code.npy", np.array([{}]), allow_pickle=True)
    speakers = vector, str(tmp_path / "me.npy"), -vector
    array, file, other = (voice.speak("你好。", speaker=speaker).mel for speaker in speakers)
    assert np.array_equal(array, file) and not np.array_equal(array, other)
    with pytest.raises(ValueError, match=r"code\.npy: this is not a vector"):
        voice.speak("你好。", speaker=tmp_path / "code.npy")


def test_reaching_the_length_cap_is_reported(imported, tmp_path):
    copy = shutil.copytree(imported("tacotron2", "pwgan"), tmp_path / "copy")
    edit_manifest(copy, lambda m: m["acoustic"]["config"].update(most_frames_per_phone=1))
    edit_manifest(copy, lambda m: m["acoustic"]["config"].update(stop_threshold=0.999999))
    with pytest.warns(SkippedTextWarning, match="length cap"):
        ttsbook.load_voice(copy).speak("你好。")


@pytest.mark.parametrize("name", ["hifigan", "wavernn"])
def test_a_vocoder_alone_vocodes(imported, name):
    voice = ttsbook.load_voice(imported(name))
    tone = np.sin(np.arange(2000, dtype=np.float32) / 9) / 4
    assert len(voice.vocode(tone, voice.sample_rate).audio) == len(tone)


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_fewer_bits_change_the_samples_a_little_and_the_timings_not_at_all(tmp_path, precision):
    if precision == "bf16" and not has_bf16():
        pytest.skip("needs OpenVINO and a processor with bf16")
    export_voice("en", tmp_path / "out", precision=precision)
    exact, rounded = ttsbook.load_voice("en"), ttsbook.load_voice(tmp_path / "out")
    speech = exact.speak(LONG)
    assert rounded.speak(LONG).words == speech.words
    wanted, found = (voice.vocoder.waveform(speech.mel, speech.f0) for voice in (exact, rounded))
    assert 25 < 20 * np.log10(wanted.std() / (found - wanted).std()) < 70
    assert sys.modules.get("openvino_telemetry") is None


@pytest.mark.parametrize("name", ["istftnet", "pwgan"])
def test_openvino_gives_the_same_samples_from_its_few_lengths(imported, tmp_path, name):
    if not find_spec("openvino"):
        pytest.skip("needs OpenVINO")
    export_voice(imported(name), tmp_path / "out")
    onnx, openvino = (
        ttsbook.load_voice(tmp_path / "out", engine=engine, threads=1).vocoder
        for engine in ("onnx", "openvino")
    )
    mel = np.random.default_rng(0).normal(-2.5, 0.7, (150, onnx.mel.n_mels)).astype(np.float32)
    np.testing.assert_allclose(openvino.waveform(mel), onnx.waveform(mel), atol=1e-4)


def test_an_export_that_disagrees_leaves_nothing(imported, tmp_path, monkeypatch):
    monkeypatch.setattr("ttsbook.export.onnx.mend_slopes", lambda graph, _: spoil(graph))

    def spoil(graph):
        for node in graph.node:
            if node.op_type == "LeakyRelu":
                node.attribute[0].f = 0.5

    with pytest.raises(ValueError, match="does not agree"):
        export_voice(imported("hifigan"), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("export en -o out --format static --precision int8", "Only the onnx format"),
        ("export en -o out --format lite --lite-python missing", "missing is not a program"),
        ("export en -o mine", "not an export"),
        ("export en -o out --precision int8 --calibration nowhere", "nowhere"),
        ("say Hi -o out.wav --engine turbo", "no engine 'turbo'"),
        ("say Hi -o out.wav --engine lite", "no lite graphs"),
        ("say Hi -o out.wav --precision int8", "not stored in int8"),
        ("say --sentence-file escape.txt -o out", "line 2: the id '../x'"),
        ("say --sentence-file mute.txt -o out", "002: There is nothing to say"),
        ("say --sentence-file mute.txt -o out --speed 99", "speed must be"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(tmp_path, monkeypatch, capfd, command, complaint):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(VARIABLE, "")
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    Path("escape.txt").write_text("001 Hello.\n../x Hello.\n")
    Path("mute.txt").write_text("001 Hello.\n002 ...\n")
    before = set(tmp_path.rglob("*"))
    assert main(command.split()) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert complaint in line and set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "entry", [[], {"format": "exe"}, {"format": "onnx", "precision": "fp32", "stages": ["../x"]}]
)
def test_a_bad_description_of_graphs_is_refused(tmp_path, entry):
    copy = shutil.copytree(voice_folder("en"), tmp_path / "copy")
    edit_manifest(copy, lambda manifest: manifest.update(format=2, graphs={"vocoder": entry}))
    with pytest.raises(ValueError, match="`graphs`"):
        ttsbook.load_voice(copy)


@pytest.mark.parametrize("flag", ["--sentence-file", "--text-file"])
def test_a_sentence_file_becomes_a_folder(tmp_path, flag):
    (tmp_path / "list.txt").write_text("001 Good night.\r\n\r\nb_2\tIt costs $9.\r\n", "utf-16")
    assert main(["say", flag, str(tmp_path / "list.txt"), "-o", str(tmp_path / "out")]) == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["001.wav", "b_2.wav"]
    wanted = ttsbook.load_voice("en").speak("It costs $9.").audio
    np.testing.assert_allclose(soundfile.read(tmp_path / "out/b_2.wav")[0], wanted, atol=1e-4)


@pytest.mark.parametrize(
    "text", ["a1 Yes, no.", "\ufeffa1|Yes, no.|", 'id,text\n"a1","Yes, no."', 'a1\t"Yes,\xa0no."\t']
)
def test_sentence_files_as_they_are_saved(tmp_path, text):
    (tmp_path / "list.txt").write_text(text, "utf-8")
    assert read_sentence_file(tmp_path / "list.txt") == {"a1": "Yes, no."}


def test_say_pipes_a_wav_without_loading_paddle():
    code = "import sys, ttsbook.cli.main as c; c.main(); assert 'paddle' not in sys.modules"
    command = [sys.executable, "-c", code, "say", LONG, "-o", "-"]
    piped = subprocess.run(command, capture_output=True, check=True, cwd=DATA.parents[1])
    wanted = ttsbook.load_voice("en").speak(LONG).audio
    np.testing.assert_allclose(soundfile.read(io.BytesIO(piped.stdout))[0], wanted, atol=1e-4)
