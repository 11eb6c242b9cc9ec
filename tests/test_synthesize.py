"""`ttsbook synthesize`, with the flags of each of PaddleSpeech's scripts."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import ttsbook
from ttsbook.cli.main import main
from ttsbook.paddlespeech import runners
from ttsbook.paddlespeech.release import find_release

PROJECT = Path(__file__).parents[1]
RELEASES = PROJECT / "tests" / "data" / "releases"
METADATA = ["--test_metadata=metadata.jsonl", "--output_dir=out"]
TEXT = ["--text=sentences.txt", "--output_dir=out"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flags(case, names):
    """A release's files, in the order of its fields, under these flags."""
    files = vars(find_release(RELEASES / case)).values()
    return [f"--{name}={path}" for name, path in zip(names.split(), files, strict=False) if path]


def pair(acoustic, vocoder):
    names = "am_config am_ckpt am_stat phones_dict tones_dict speaker_dict"
    return flags(acoustic, names) + flags(vocoder, "voc_config voc_ckpt voc_stat")


def reference(case):
    return np.load(RELEASES / case / "reference.npz")


def write_rows(*rows):
    lines = (json.dumps({"utt_id": "a", **row}, default=np.ndarray.tolist) for row in rows)
    Path("metadata.jsonl").write_text("\n".join(lines))


def standardized(case, key):
    mean, std = np.load(find_release(RELEASES / case).stats)
    np.save("mel.npy", (reference(case)[key] - mean) / std)
    return "/another/machine/mel.npy"


def run(*arguments, name="a"):
    assert main(["synthesize", *arguments]) == 0
    assert soundfile.info(f"out/{name}.wav").subtype == "PCM_16"
    return soundfile.read(f"out/{name}.wav")[0]


def refusal(capfd, *arguments):
    assert main(["synthesize", *arguments]) == 1
    assert not Path("out").exists()
    return capfd.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    "acoustic, vocoder",
    [
        ("speedyspeech", "hifigan"),
        ("fastspeech2_conformer", "istftnet"),
        ("fastspeech2_speakers", "mb_melgan"),
    ],
)
def test_metadata_gives_paddlespeechs_samples(acoustic, vocoder):
    given = reference(acoustic)
    row = {"phones" if "tones" in given else "text": given["phones"]}
    write_rows(row | {"tones": given.get("tones"), "spk_id": given.get("speaker", 0)})
    named = f"--am={acoustic.partition('_')[0]}_csmsc", "--ngpu=0"
    samples = run(*pair(acoustic, vocoder), *METADATA, *named)
    assert np.abs(samples - given["samples"].clip(-1, 1)).max() < 1e-4


@pytest.mark.parametrize("acoustic, vocoder", [("tacotron2", "pwgan"), ("speedyspeech", "wavernn")])
def test_many_rows_go_through_graphs_and_sound_the_same(monkeypatch, acoustic, vocoder):
    opened, open_graphs = [], runners.open_graphs
    monkeypatch.setattr(runners, "open_graphs", lambda m: opened.append(m.model) or open_graphs(m))
    given = reference(acoustic)
    row = {"phones": given["phones"][:2], "tones": given.get("tones", np.zeros(2, int))[:2]}
    write_rows(row)
    alone = run(*pair(acoustic, vocoder), *METADATA, "--seed=2")
    assert opened == [] and alone.std() > 0.01
    write_rows(*(row | {"utt_id": str(n)} for n in range(runners.MANY_CLIPS)))
    among_many = run(*pair(acoustic, vocoder), *METADATA, "--seed=2", name="3")
    assert opened == [name for name in (acoustic, vocoder) if name != "speedyspeech"]
    assert np.abs(among_many - alone).max() < 1e-4


def test_a_vocoder_alone_reads_standardised_features(capfd):
    alone = "--test-metadata", "metadata.jsonl", "--output-dir", "out", "--generator-type=pwgan"
    arguments = *flags("pwgan", "config checkpoint"), *alone
    write_rows({"feats": standardized("pwgan", "mel"), "num_samples": 3600})
    assert "not raw/" in refusal(capfd, *arguments)
    write_rows({"feats": standardized("pwgan", "mel")})
    assert np.abs(run(*arguments) - reference("pwgan")["samples"].clip(-1, 1)).max() < 1e-4
    write_rows(*({"utt_id": f"{n}", "feats": "mel.npy"} for n in range(runners.MANY_CLIPS)))
    on_graphs = run(*arguments, name="3")
    assert np.abs(on_graphs - reference("pwgan")["samples"].clip(-1, 1)).max() < 1e-4


def test_transformer_tts_takes_its_own_flags_and_a_seed():
    names = " ".join(f"transformer-tts-{name}" for name in ("config", "checkpoint", "stat"))
    arguments = flags("transformer_tts", f"{names} phones-dict")
    arguments += flags("waveflow", "waveflow-config waveflow-checkpoint")
    Path("sentences.txt").write_text("001 Hi.\n")
    first, again, other = (run(*arguments, *TEXT, f"--seed={n}", name="001") for n in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_text_is_spoken_as_its_ids_would_be(capfd):
    lines = (RELEASES / "fastspeech2" / "phone_id_map.txt").read_text(encoding="utf-8").splitlines()
    ids = dict(line.split() for line in lines)
    write_rows({"text": [int(ids[phone]) for phone in "n i2 h ao3 sp".split()]})
    Path("sentences.txt").write_text("001 你好。\r\n\r\n002 好😀\r\n", encoding="utf-16")
    arguments = pair("fastspeech2", "hifigan")
    assert np.array_equal(
        run(*arguments, *METADATA), run(*arguments, *TEXT, "--lang=zh", name="001")
    )
    assert "002: '😀' was left out" in capfd.readouterr().err


@pytest.mark.parametrize("case", ["fastspeech2_vector", "tacotron2_vector"])
def test_cloning_follows_the_vector(case, capfd):
    arguments = pair(case, "hifigan")
    Path("sentences.txt").write_text("001 你好。", encoding="utf-8")
    assert "give --spk_emb" in refusal(capfd, *arguments, *TEXT)
    write_rows({"text": reference(case)["phones"], "spk_emb": "vector.npy"})
    results = []
    for sign in (1, -1):
        np.save("vector.npy", sign * reference(case)["speaker_vector"][None])
        results.append(run(*arguments, *METADATA, "--voice-cloning=True"))
    assert not np.array_equal(*results)
    run(*arguments, *TEXT, "--spk_emb=vector.npy", name="001")


def erniesat(case):
    names = "erniesat_config erniesat_ckpt erniesat_stat phones_dict"
    return flags(case, names) + flags("hifigan", "voc_config voc_ckpt voc_stat")


def test_erniesat_rebuilds_the_middle_of_a_clip():
    given = reference("erniesat")
    row = {"text": given["phones"], "speech": standardized("erniesat", "speech")}
    write_rows(row | {key: given[key] for key in ("align_start", "align_end")})
    rebuilt = run(*erniesat("erniesat"), *METADATA)
    mean, std = np.load(RELEASES / "hifigan" / "feats_stats.npy")
    np.save("mel.npy", (given["mel"] - mean) / std)
    assert np.abs(rebuilt - run(*flags("hifigan", "config checkpoint"), *METADATA)).max() < 1e-4


@pytest.mark.parametrize("task", ["edit", "synthesize"])
def test_erniesat_end_to_end(task):
    clip = PROJECT / "data_samples" / "arctic" / "arctic_a0009.flac"
    old = clip.with_suffix(".txt").read_text().strip()
    new = f"{old.rpartition(' ')[0]} garden." if task == "edit" else "Good morning."
    options = {"task_name": task, "wav_path": clip, "old_str": old, "new_str": new}
    options |= {"source_lang": "en", "target_lang": "en", "duration_adjust": "False"}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    samples = run(*erniesat("erniesat_bilingual"), *arguments, "--output_name=out/a.wav")
    assert np.array_equal(samples[:8000], soundfile.read(clip)[0][:8000]) == (task == "edit")


def test_inference_dir_holds_a_voice_of_static_graphs():
    Path("sentences.txt").write_text("001 你好。", encoding="utf-8")
    run(*pair("speedyspeech", "hifigan"), *TEXT, "--inference_dir=graphs", name="001")
    assert list(Path("graphs").glob("*.pdiparams"))
    assert ttsbook.load_voice("graphs").speak("你好。").audio.any()


@pytest.mark.parametrize(
    "row, cause",
    [
        ({"text": [5, 9999]}, "from 0 to"),
        ({"text": []}, "whole numbers"),
        ({"phones": ["n", "i3"]}, "not raw/"),
        ({"feats": "a.npy"}, "no `text`"),
        ({"text": [5] * 3000}, "up to 2000"),
        ({"utt_id": "../a", "text": [5]}, "cannot name a file"),
        ({"utt_id": "fine", "text": [6]}, "has the id fine too"),
    ],
)
def test_a_bad_row_is_refused_before_anything_is_written(capfd, row, cause):
    write_rows({"utt_id": "fine", "text": [5, 30]}, row)
    line = refusal(capfd, *pair("fastspeech2", "hifigan"), *METADATA)
    assert "line 2" in line and cause in line


@pytest.mark.parametrize(
    "extra, cause",
    [
        ("--am=tacotron2_csmsc", "describes a fastspeech2"),
        ("--voc=pwgan_csmsc", "describes a hifigan"),
        ("--spk_id=1", "from 0 to 0"),
        ("--voice-cloning=true", "reads no vectors"),
        ("--use_rhy=true", "not implemented"),
        ("--test_metadata=a.jsonl", "one of --text"),
        ("--am_stat=none.npy", "none.npy: cannot read"),
        ("--lang=en", "can say none of this"),
    ],
)
def test_a_wrong_flag_is_refused(capfd, extra, cause):
    Path("sentences.txt").write_text("001 你好。", encoding="utf-8")
    assert cause in refusal(capfd, *pair("fastspeech2", "hifigan"), *TEXT, extra)


def test_missing_flags_are_listed(capfd):
    line = refusal(capfd, *flags("hifigan", "voc_config voc_ckpt"), *TEXT)
    assert "--am_config, --am_ckpt, --am_stat, --phones_dict" in line
