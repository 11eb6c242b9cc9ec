"""Give a Melody voice a new prosody stack: its durations, and each phone's pitch and loudness.

    python recipes/tune_prosody.py VOICE DUMP PAUSES OUTPUT --config recipes/en_prosody.yaml

The decoder was trained on the true prosody, so it does not depend on this stack. With the encoder
held still too, each clip is read once, and a step touches no frames at all.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ttsbook.acoustic.base import collate
from ttsbook.acoustic.melody import Melody, poisson_loss
from ttsbook.backend import Tensor, functional, nn, paddle
from ttsbook.corpus.batching import Utterance, load_utterance, mask_for, pad, plan_batches
from ttsbook.corpus.dump import Dump
from ttsbook.layers.convolution import masked_mean
from ttsbook.text import read_aloud
from ttsbook.text.tokens import tokenize
from ttsbook.training.loop import TrainConfig, fit
from ttsbook.training.models import load_model, override
from ttsbook.training.runs import read_settings
from ttsbook.training.saving import save_voice
from ttsbook.voice.folder import read_manifest, voice_folder

PHONES_IN_A_BATCH = 800  # of recorded clips, and as many again of sentences with only their pauses
PAUSE_WEIGHT = 0.005
ENDING_PHONES = 5  # their pitch counts three times over, since it tells a question from an answer

Tables = Sequence[np.ndarray]  # for each sentence, a row for each phone: its state, then targets


class Planner(nn.Layer):
    """The part of a Melody that learns."""

    def __init__(self, model: Melody) -> None:
        super().__init__()
        self.prosody_stack, self.prosody_head = model.prosody_stack, model.prosody_head
        self.plan = model.plan

    def losses(self, batch: tuple[Tables, Tables]) -> dict[str, Tensor]:
        """A batch is some tables from `read_clips`, and some from `read_pauses`."""

        def columns(tables: Tables, cuts: list[int]) -> Iterator[Tensor]:
            return map(paddle.to_tensor, [*np.split(pad(tables), cuts, axis=-1), mask_for(tables)])

        x, frames, is_comma, mask = columns(batch[1], [-2, -1])
        pause = masked_mean(poisson_loss(self.plan(x, mask)[0], frames), is_comma)
        x, frames, truth, mask = columns(batch[0], [-3, -2])
        log_frames, prosody = self.plan(x, mask)
        is_ending = mask - functional.pad(mask, [0, 0, 0, ENDING_PHONES, 0, 0])[:, ENDING_PHONES:]
        # Not squared: a creaky ending that is tracked an octave out would outweigh many true ones.
        error = ((prosody - truth).square() + 0.05).sqrt()
        return {
            "duration": 0.1 * masked_mean(poisson_loss(log_frames, frames), mask),
            "prosody": 0.2 * masked_mean(error, mask + 2 * is_ending),
            "pause": PAUSE_WEIGHT * pause,
        }


def with_states(model: Melody, clips: Sequence[Utterance], targets: Tables) -> list[np.ndarray]:
    """Put the encoder's state for each phone in front of that phone's targets."""
    tables = []
    for start in range(0, len(clips), 16):
        group = clips[start : start + 16]
        ids = [pad([getattr(c, row) for c in group]) for row in ("phones", "tones", "places")]
        inputs = *ids, np.zeros(len(group), np.int64), mask_for([c.phones for c in group])
        with paddle.no_grad():
            states = model.read(*map(paddle.to_tensor, inputs)).numpy()
        for x, target in zip(states, targets[start : start + 16], strict=True):
            tables.append(np.concatenate([x[: len(target)], target], axis=1, dtype=np.float32))
    return tables


def read_clips(model: Melody, dump: Dump, split: str) -> list[np.ndarray]:
    """A dump's clips. The targets are each phone's duration, pitch and loudness."""
    clips, targets = [], []
    for row in sorted(dump.rows(split), key=lambda row: row["num_phones"]):
        clip = load_utterance(dump, row)
        batch = collate([clip])
        clips.append(Utterance.to_say(clip.phones, clip.tones, clip.places))
        targets.append(paddle.concat([batch.durations, model.true_prosody(batch)], -1).numpy()[0])
    return with_states(model, clips, targets)


def read_pauses(model: Melody, phones: list[str], table: Path) -> list[np.ndarray]:
    """What teach_pauses.py wrote. The targets are a comma's frames, and a 1 to mark the comma."""
    rows = [line.split("\t") for line in table.read_text(encoding="utf-8").splitlines()]
    clips, targets = [], []
    for text, *seconds in sorted(rows, key=lambda row: len(row[0])):
        tokens = tokenize([word for sentence in read_aloud(text, "en") for word in sentence.words])
        is_comma = np.array(tokens.phones) == ","
        if is_comma.sum() == len(seconds):
            frames = np.zeros(len(is_comma))
            frames[is_comma] = np.array(seconds, float) * model.mel.sample_rate / model.mel.hop
            ids = [phones.index(phone) for phone in tokens.phones]
            clips.append(Utterance.to_say(ids, tokens.tones, tokens.places))
            targets.append(np.stack([frames, is_comma], axis=1))
    print(f"{table}: {len(rows) - len(clips)} of {len(rows)} left out, as we find other commas")
    return with_states(model, clips, targets)


def batches_of(tables: Tables, rng: np.random.Generator) -> Iterator[Tables]:
    """Batches of like length, pass after pass."""
    while True:
        for batch in plan_batches(list(map(len, tables)), PHONES_IN_A_BATCH, rng):
            yield [tables[index] for index in batch]


def tune(model: Melody, clips: Tables, dev: Tables, pauses: Tables, config: TrainConfig) -> dict:
    """Train the stack in place, and return the record for the card."""
    rng = np.random.default_rng(config.seed)
    dev_pauses, pauses = pauses[::50], [table for n, table in enumerate(pauses) if n % 50]
    batches = zip(batches_of(clips, rng), batches_of(pauses, rng), strict=True)
    history = fit(Planner(model), lambda number: next(batches), config, [(dev, dev_pauses)])
    return {
        "steps": history.step,
        "core_minutes": round(history.core_seconds / 60, 1),
        "dev": history.checks[-1]["dev"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voice", help="a Melody voice with one speaker")
    parser.add_argument("dump", type=Path, help="that speaker's clips, from `ttsbook prepare`")
    parser.add_argument("pauses", type=Path, help="the table that teach_pauses.py wrote")
    parser.add_argument("output", type=Path, help="the voice folder to write")
    parser.add_argument("--config", type=Path, required=True, help="as for `ttsbook train`")
    options = parser.parse_args()

    manifest, settings = read_manifest(voice_folder(options.voice)), read_settings(options.config)
    model, dump = load_model(options.voice, "acoustic"), Dump(options.dump)
    if not isinstance(model, Melody) or len(manifest["speakers"]) + len(dump.speakers) != 2:
        parser.error("the voice must be a Melody, and it and the dump must have one speaker")
    dump.mel.require_same(model.mel)
    config = override(TrainConfig(), settings.acoustic_training, options.config)
    paddle.seed(config.seed)
    model.config = override(model.config, settings.acoustic, options.config)
    fresh = Melody(model.config, model.mel)
    model.prosody_stack, model.prosody_head = fresh.prosody_stack, fresh.prosody_head
    clips, dev = read_clips(model, dump, "train"), read_clips(model, dump, "dev")
    pauses = read_pauses(model, manifest["phones"], options.pauses)
    record = tune(model, clips, dev, pauses, config) | {"sentences_with_pauses": len(pauses)}
    print(record)

    stage = {"corpus": dump.info["corpus"], "speech_minutes": round(dump.info["minutes"], 1)}
    card = {key: value for key, value in manifest["card"].items() if key != "scores"}
    card |= settings.card | {"training": [*card["training"], stage | {"prosody": record}]}
    about = {key: manifest[key] for key in ("language", "phones", "heard", "speakers")}
    save_voice(options.output, model, load_model(options.voice, "vocoder"), **about, card=card)


if __name__ == "__main__":
    main()
