"""`ttsbook import`: parity with PaddleSpeech, damaged releases, zips and downloads."""

import hashlib
import io
import pickle
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import yaml

import ttsbook
from ttsbook.cli.main import main
from ttsbook.paddlespeech import downloads
from ttsbook.paddlespeech.importing import import_voice
from ttsbook.paddlespeech.pickles import read_checkpoint
from ttsbook.paddlespeech.release import find_release, read_map
from ttsbook.training.models import load_model
from ttsbook.voice.folder import checksums, read_manifest

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import parity

RELEASES = parity.TINY
NAME = "hifigan_csmsc_ckpt_0.1.1"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TTSBOOK_RELEASES", (tmp_path / "nowhere").as_uri())  # never the real one


def copy(case):
    return find_release(shutil.copytree(RELEASES / case, case))


def refusal(capfd, *releases):
    """The one line with which an import fails, having left nothing behind."""
    assert main(["import", *map(str, releases), "-o", "voice"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert not list(Path().glob("*voice*"))
    return line


def zipped(case, folder=""):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (RELEASES / case).iterdir():
            archive.writestr(folder + path.name, path.read_bytes())
    return data.getvalue()


@pytest.mark.parametrize("case", parity.CASES)
def test_matches_paddlespeech(case):
    assert all(error < parity.TOLERANCE for error in parity.errors(case, RELEASES).values())


def test_an_imported_voice_speaks_and_knows_its_speakers():
    voice = import_voice([RELEASES / "mb_melgan", RELEASES / "fastspeech2_speakers"], "voice")
    manifest = read_manifest(voice)
    assert (manifest["language"], manifest["speakers"]) == ("en", ["p225", "p226", "p227"])
    assert load_model(voice, "acoustic").pitch_std.item() == pytest.approx(0.3)
    first, second = (ttsbook.load_voice(voice).speak("Hello.", speaker=s) for s in ("p225", "p226"))
    assert not np.array_equal(first.audio, second.audio)
    assert {entry["format"] for entry in manifest["graphs"].values()} == {"onnx"}
    on_paddle = ttsbook.load_voice(voice, engine="paddle").speak("Hello.", speaker="p225")
    np.testing.assert_allclose(first.audio, on_paddle.audio, atol=1e-4)


def test_pitch_cannot_be_moved_without_its_statistics():
    voice = import_voice([RELEASES / "fastspeech2"], "v", graphs=False)
    assert not load_model(voice, "acoustic").can_shift_pitch


@pytest.mark.parametrize(
    "case", ["speedyspeech", "fastspeech2", "tacotron2", "hifigan", "waveflow"]
)
def test_any_tensor_that_is_missing_surplus_or_misshapen_is_refused(case):
    release = copy(case)
    tensors = read_checkpoint(release.checkpoint)
    twins = ("generated_tensor", ".cell_", "_l0")  # row orders; and LSTM weights saved twice
    names = [name for name in tensors if not any(part in name for part in twins)]
    damaged = [tensors | {"extra.weight": np.ones(3)}]
    for name in np.random.default_rng(0).choice(names, 6, replace=False):
        damaged.append({key: value for key, value in tensors.items() if key != name})
        damaged.append(tensors | {name: np.ones((2, *tensors[name].shape, 3), np.float32)})
        damaged.append(tensors | {name: np.full_like(tensors[name], np.nan)})
    for state in damaged:
        release.checkpoint.write_bytes(pickle.dumps(state, 4))
        with pytest.raises(ValueError, match=f"^{case}"):
            import_voice([case], "voice")


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_every_protocol_and_layout_of_array_is_read(protocol):
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    state = {"a": matrix.T, "b": matrix.astype(">f8"), "c": np.array(2.0), "d": np.zeros(0)}
    Path("a.pdz").write_bytes(pickle.dumps({"main_params": state}, protocol))
    found = read_checkpoint("a.pdz")
    assert all(np.array_equal(found[name], array) for name, array in state.items())


def test_a_checkpoint_runs_nothing(capfd):
    class Toucher:
        def __reduce__(self):
            return open, ("touched", "w")

    checkpoint = copy("hifigan").checkpoint
    whole = checkpoint.read_bytes()
    for data in (Toucher(), {"a": np.array([None])}, [1], {"epoch": 1}):
        checkpoint.write_bytes(pickle.dumps(data, 4))
        assert checkpoint.name in refusal(capfd, "hifigan")
    for data in (b"", whole[: len(whole) // 2], b"<html>Not found</html>"):
        checkpoint.write_bytes(data)
        assert "give a complete" in refusal(capfd, "hifigan")
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"fmax": 8000}, "fmax (8000.0 against 7600.0)"),
        ({"window": "hamming"}, "window"),
        ({"fs": "fast"}, "sample_rate"),
        ({"n_mels": 80}, "[2, 80] is needed"),
        ({"model": {"use_scaled_pos_enc": False}}, "use_scaled_pos_enc"),
        ({"model": {"new_idea": 1}}, "new_idea"),
        ({"model": {"elayers": 2}}, "is missing"),
        ({"model": {"dlayers": 1}}, "surplus"),
        ({"model": {"eunits": 16}}, "wrong shape"),
        ({"model": {"adim": [8]}}, "default.yaml"),
        ({"model": {"decoder_type": "cnndecoder"}}, "cnndecoder"),
    ],
)
def test_a_recipe_that_does_not_fit_is_refused(capfd, change, cause):
    config = copy("fastspeech2").config
    recipe = yaml.safe_load(config.read_text())
    change = change | {"model": recipe["model"] | change.get("model", {})}
    config.write_text(yaml.safe_dump(recipe | change))
    assert cause in refusal(capfd, "fastspeech2", RELEASES / "hifigan")


def test_each_missing_file_is_named(capfd):
    release = copy("speedyspeech")
    causes = {"config": "YAML", "checkpoint": ".pdz", "stats": "stats.npy"}
    for file, cause in (causes | {"phones": "phone_id_map", "tones": "tone_id_map"}).items():
        aside = getattr(release, file).rename("aside")
        assert cause in refusal(capfd, "speedyspeech")
        aside.rename(getattr(release, file))
    shutil.copy(RELEASES / "fastspeech2" / "phone_id_map.txt", release.phones)
    assert "the checkpoint has 71" in refusal(capfd, "speedyspeech")


def test_wrong_combinations_are_refused(capfd):
    assert "same job" in refusal(capfd, RELEASES / "hifigan", RELEASES / "pwgan")
    assert "log_base" in refusal(capfd, RELEASES / "transformer_tts", RELEASES / "hifigan")
    assert "give its folder" in refusal(capfd, RELEASES / "hifigan" / "default.yaml")
    assert f"did you mean {NAME}?" in refusal(capfd, "hifigan_csmsc")
    assert "one or two" in refusal(capfd)


def test_nothing_is_overwritten_unasked():
    before = checksums(import_voice([RELEASES / "hifigan"], "voice", graphs=False))
    with pytest.raises(ValueError, match="already here"):
        import_voice([RELEASES / "pwgan"], "voice")
    assert (
        checksums(import_voice([RELEASES / "pwgan"], "voice", overwrite=True, graphs=False))
        != before
    )
    Path("voice/notes.txt").touch()
    with pytest.raises(ValueError, match="other than a voice"):
        import_voice([RELEASES / "pwgan"], "voice", overwrite=True)


def test_the_last_snapshot_is_chosen_by_number():
    release = copy("hifigan")
    (release.checkpoint.parent / "snapshot_iter_999.pdz").touch()
    assert find_release("hifigan").checkpoint.name == "snapshot_iter_1000.pdz"


def test_a_map_is_read_however_it_was_saved():
    symbols = read_map(RELEASES / "fastspeech2" / "phone_id_map.txt")
    lines = [f"{symbol}\t{number} " for number, symbol in enumerate(symbols)]
    for encoding in ("utf-8-sig", "utf-16"):
        Path("map.txt").write_bytes("\r\n".join(["", *lines[::-1], ""]).encode(encoding))
        assert read_map("map.txt") == symbols


@pytest.mark.parametrize("folder", ["", "release/", "release\\"])
def test_a_zip_gives_the_same_voice_as_its_folder(folder):
    Path("a.zip").write_bytes(zipped("pwgan", folder))
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("__MACOSX/release/._pwg_default.yaml", "litter")
    voices = [
        import_voice([given], name, graphs=False)
        for given, name in [("a.zip", "a"), (RELEASES / "pwgan", "b")]
    ]
    assert checksums(voices[0]) == checksums(voices[1])


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:/out.txt"])
def test_a_zip_cannot_lead_outside(capfd, name):
    Path("a.zip").write_bytes(zipped("hifigan"))
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr(name, "")
    assert "leads outside" in refusal(capfd, "a.zip")


def test_bad_zips_are_refused(capfd):
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("snapshot_iter_1.pdz", bytes(20_000_000))
    assert "unlike a release" in refusal(capfd, "a.zip")
    zipfile.ZipFile("a.zip", "w").close()
    assert refusal(capfd, "a.zip").startswith("ttsbook: a.zip: there is no YAML")
    whole = zipped("hifigan")
    for data in (whole[:-100], whole[:5000] + bytes(50) + whole[5050:]):
        Path("a.zip").write_bytes(data)
        assert "not a whole" in refusal(capfd, "a.zip")


@pytest.fixture
def server(monkeypatch):
    """A mirror on this machine. Set `body`, `status` or `promised` to make it misbehave."""

    class Mirror(BaseHTTPRequestHandler):
        body, status, promised, asked = zipped("hifigan", f"{NAME}/"), 200, None, []

        def do_GET(self):
            self.asked.append(self.path)
            self.send_response(self.status)
            self.send_header("Content-Length", str(self.promised or len(self.body)))
            self.end_headers()
            self.wfile.write(self.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Mirror) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TTSBOOK_RELEASES", f"http://127.0.0.1:{http.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        entry = downloads.RELEASES[NAME][0], hashlib.md5(Mirror.body).hexdigest()
        monkeypatch.setitem(downloads.RELEASES, NAME, entry)
        yield Mirror
        http.shutdown()


def test_a_name_is_downloaded_once_and_again_if_damaged(server, capfd):
    assert main(["import", NAME, "-o", "a", "--no-graphs"]) == 0
    assert "100%" in capfd.readouterr().err
    assert main(["import", NAME, "-o", "b", "--no-graphs"]) == 0
    assert server.asked == [f"/hifigan/{NAME}.zip"]
    (downloads.cache_folder() / f"{NAME}.zip").write_bytes(server.body[:-1])
    assert checksums(import_voice([NAME], "c", graphs=False)) == checksums("a")


@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"body": b"something else"}, "checksum"),
        ({"promised": 10**6}, "broke off"),
        ({"promised": 10**11, "body": b"a"}, "larger than"),
        ({"status": 404, "body": b""}, "404"),
    ],
)
def test_a_bad_download_leaves_nothing(server, capfd, fault, cause):
    for name, value in fault.items():
        setattr(server, name, value)
    assert main(["import", NAME, "-o", "voice"]) == 1
    assert cause in capfd.readouterr().err.splitlines()[-1]
    assert not list(downloads.cache_folder().iterdir()) and not Path("voice").exists()


def test_a_release_without_a_checksum_says_so(server, monkeypatch):
    monkeypatch.setitem(downloads.RELEASES, NAME, ("a.zip", None))
    with pytest.warns(UserWarning, match="no published checksum"):
        import_voice([NAME], "voice")
