"""`ttsbook train` with PaddleSpeech's recipes, dumps and imported checkpoints."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from ttsbook.corpus.batching import load_utterance
from ttsbook.corpus.dump import Dump, prepare
from ttsbook.paddlespeech.dumps import adopt_dump
from ttsbook.paddlespeech.importing import import_voice
from ttsbook.paddlespeech.recipes import mel_settings, model_of, read_recipe, recipe_settings
from ttsbook.paddlespeech.release import find_release, read_map
from ttsbook.training import saving
from ttsbook.training.models import load_model, part_of
from ttsbook.training.train import train
from ttsbook.voice.folder import read_manifest

PROJECT = Path(__file__).parents[1]
RELEASES = PROJECT / "tests" / "data" / "releases"
pytestmark = pytest.mark.filterwarnings("ignore:.*own choices replace")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(saving, "export_graphs", lambda *_: {})  # slow, and tested elsewhere


def recipe_of(case):
    recipe = read_recipe(find_release(RELEASES / case).config)
    return recipe, mel_settings(recipe, model_of(recipe, case))


def short_recipe(case):
    """The case's YAML, with two steps of two clips."""
    recipe, _ = recipe_of(case)
    if case == "waveflow":
        recipe["data"] |= {"batch_size": 2, "clip_frames": 8}
        recipe["training"]["max_iteration"] = 2
    elif "max_epoch" in recipe:
        recipe |= {"batch_size": 2, "max_epoch": 1}
    else:
        recipe |= {"batch_size": 2, "batch_max_steps": 8 * recipe["n_shift"], "train_max_steps": 2}
    Path("default.yaml").write_text(yaml.safe_dump(recipe))
    return "default.yaml"


def make_dump(case):
    """A dump with the fields that the case's recipe writes, made on some other machine."""
    (recipe, mel), rng, dump = recipe_of(case), np.random.default_rng(0), Path("dump")
    model = model_of(recipe, case)

    def save(path, *shape):
        (dump / path).parent.mkdir(parents=True, exist_ok=True)
        np.save(dump / path, rng.normal(0, 0.2, shape).astype(np.float32))
        return f"/home/recipe/dump/{path}"

    if model == "waveflow":
        for name in "abcde":
            save(f"mel/{name}.npy", mel.n_mels, 20), save(f"wav/{name}.npy", 20 * mel.hop)
        (dump / "metadata.csv").write_text("".join(f"{name}\t20\t5120\n" for name in "abcde"))
        return dump
    for split, names in {"train": "abcd", "dev": "e"}.items():
        rows = []
        for name in names:
            folder, durations = f"{split}/norm", [3, 0, *rng.integers(4, 8, 3).tolist()]
            frames, ids, ends = (
                sum(durations),
                rng.integers(2, 60, 5).tolist(),
                np.cumsum(durations),
            )
            row = {"utt_id": name}
            if part_of(model) == "vocoder":
                row["feats"] = save(f"{folder}/{name}_feats.npy", frames, mel.n_mels)
                row["wave"] = save(f"{folder}/{name}_wave.npy", frames * mel.hop)
            elif model == "speedyspeech":
                row["feats"] = Path(save(f"{folder}/{name}_feats.npy", frames, mel.n_mels)).name
                row |= {"spk_id": 0, "phones": ids, "tones": [0, 1, 2, 5, 4]}
            else:
                row["speech"] = save(f"{folder}/data_speech/{name}_speech.npy", frames, mel.n_mels)
                row |= {"spk_id": 2 * (case == "fastspeech2_speakers"), "text": ids}
            if model in ("speedyspeech", "fastspeech2", "erniesat"):
                row["durations"] = durations
            if model == "erniesat":
                row |= {"align_start": (ends - durations).tolist(), "align_end": ends.tolist()}
            for field in ("pitch", "energy") * (model == "fastspeech2"):
                row[field] = save(f"{folder}/data_{field}/{name}_{field}.npy", 5, 1)
            if case.endswith("vector"):
                row["spk_emb"] = save(f"embed/speaker/{name}.npy", 6)
            rows.append(json.dumps(row))
        (dump / folder / "metadata.jsonl").write_text("\n".join(rows) + "\n")
    for path in (RELEASES / case).glob("*_stats.npy"):
        shutil.copy(path, dump / "train" / path.name.replace("pwg", "feats"))
    for path in (RELEASES / case).glob("*_id_map.txt"):
        shutil.copy(path, dump)
    return dump


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def steps_of(voice, part):
    return read_manifest(voice)["card"]["training"][-1][part]["steps"]


@pytest.mark.parametrize(
    "case",
    "speedyspeech fastspeech2_speakers fastspeech2_vector tacotron2_vector transformer_tts "
    "erniesat mb_melgan wavernn waveflow".split(),
)
def test_a_recipe_trains_the_released_network_on_its_own_dump(case):
    dump = make_dump(case)
    before = contents(dump)
    voice = train(dump, "voice", config=short_recipe(case))
    assert contents(dump) == before
    manifest, released = (
        read_manifest(voice),
        read_manifest(import_voice([RELEASES / case], "r", graphs=False)),
    )
    (part,) = released.keys() & {"acoustic", "vocoder"}
    assert steps_of(voice, part) == 2
    for key in ("mel", "phones", "spelling", "tones"):
        assert manifest.get(key) == released.get(key)
    shapes = [
        {k: v.shape for k, v in load_model(v, part).state_dict().items()} for v in (voice, "r")
    ]
    assert shapes[0] == shapes[1]


def test_rows_become_utterances():
    case = "fastspeech2_vector"
    theirs = make_dump(case)
    dump = Dump(adopt_dump(theirs, "index", recipe_of(case)[1]))
    clip = load_utterance(dump, dump.rows("dev")[0])
    mean, std = np.load(theirs / "train/speech_stats.npy")
    assert np.allclose(clip.mel, np.load(theirs / "dev/norm/data_speech/e_speech.npy") * std + mean)
    assert np.array_equal(
        clip.prosody[:, 1:], np.load(theirs / "dev/norm/data_energy/e_energy.npy")
    )
    assert np.array_equal(clip.speaker_vector, np.load(theirs / "embed/speaker/e.npy"))
    assert dump.lacks == {"wave", "f0"} and not clip.places.any()


def test_the_recipes_numbers_are_followed_and_the_rest_are_named():
    recipe, mel = recipe_of("pwgan")
    dump = Dump(adopt_dump(make_dump("pwgan"), "index", mel))
    with pytest.warns(UserWarning, match="own choices replace .*lambda_adv"):
        *_, found = recipe_settings(recipe | {"lambda_adv": 4.0}, "a.yaml", dump)
    assert (found["learning_rate"], found["critic_start"], found["muon"]) == (1e-4, 0.25, False)
    assert found["batch_frames"] * found["accumulate"] == pytest.approx(8 * 85, abs=2)


@pytest.mark.parametrize(
    "made_for, used_by, cause",
    [
        ("hifigan", "fastspeech2", "no phones"),
        ("tacotron2", "fastspeech2", "no durations"),
        ("fastspeech2", "hifigan", "no waveforms"),
        ("mb_melgan", "hifigan", "was made with"),
        ("hifigan", None, "--config"),
    ],
)
def test_a_dump_that_does_not_suit_is_refused(made_for, used_by, cause):
    with pytest.raises(ValueError, match=cause):
        train(make_dump(made_for), "voice", config=used_by and short_recipe(used_by))


def test_damage_is_found_before_training():
    dump, mel = make_dump("fastspeech2"), recipe_of("fastspeech2")[1]
    speech = dump / "train/norm/data_speech/c_speech.npy"
    np.save(speech, np.load(speech)[1:])
    with pytest.raises(ValueError, match="line 3: the durations add up"):
        adopt_dump(dump, "index", mel)
    speech.write_bytes(speech.read_bytes()[:-4])
    with pytest.raises(ValueError, match=r"c_speech\.npy: not a whole"):
        adopt_dump(dump, "index", mel)
    speech.unlink()
    with pytest.raises(ValueError, match=r"line 3: .* is missing"):
        adopt_dump(dump, "index", mel)


def test_an_imported_voice_is_fine_tuned_on_our_corpus_and_teaches_its_vocoder():
    cases = "fastspeech2_speakers", "mb_melgan"
    imported = import_voice([RELEASES / case for case in cases], "imported", graphs=False)
    corpus = PROJECT / "data_samples" / "arctic"
    dump = prepare(corpus, "ours", mel=recipe_of(cases[0])[1])
    for part in ("acoustic", "vocoder"):
        Path("short.yaml").write_text(f"{part}_training: {{steps: 2, batch_frames: 64}}")
        gta = imported if part == "vocoder" else None
        voice = train(dump, part, start_from=imported, gta=gta, config="short.yaml")
        assert steps_of(voice, part) == 2
        assert read_manifest(voice)["phones"] == read_map(find_release(RELEASES / cases[0]).phones)
