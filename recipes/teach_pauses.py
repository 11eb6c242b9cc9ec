"""Ask Piper how long it would pause at each comma of many short sentences, without the sound.

    python recipes/teach_pauses.py LJSpeech-1.1/metadata.csv pauses.tsv

Piper settles its durations before it makes any audio, and that first part of its graph runs about
eight times as fast as the whole. Each row is a sentence, then the seconds at each of its commas.
`piper-tts` is GPL software: this script runs it as a tool, and the package never imports it.
"""

import argparse
import random
import re
from pathlib import Path

import ttsbook  # noqa: F401  (first, because it turns ONNX Runtime's telemetry off)

# isort: split
import numpy as np
import onnx
import onnxruntime
from piper_voice import piper_model
from teach_en import book_lines, everyday_lines, load_piper
from tqdm import tqdm

DURATIONS = "/Ceil_output_0"  # the node that holds each symbol's frames
HOP = 256
# Piper spreads a pause over five symbols: the comma, the space, and the blanks around them. Even
# with no pause they take about this many frames, which our aligner gives to the sounds beside them.
JOIN_FRAMES = 9


def duration_graph() -> onnxruntime.InferenceSession:
    """Piper's graph, cut off where it has chosen the durations."""
    model = onnx.load(piper_model())
    node = onnx.helper.make_tensor_value_info(DURATIONS, onnx.TensorProto.FLOAT, None)
    model.graph.value_info.append(node)
    inputs = [given.name for given in model.graph.input]
    part = onnx.utils.Extractor(model).extract_model(inputs, [DURATIONS])
    return onnxruntime.InferenceSession(part.SerializeToString(), onnxruntime.SessionOptions())


def excerpts(lines: list[str], count: int, rng: random.Random) -> list[str]:
    """A few words from either side of a comma in the book, made to look like a sentence."""
    commas = [
        (line, match.end()) for line in lines for match in re.finditer(", (?=[A-Za-z])", line)
    ]
    chosen = []
    for line, place in rng.choices(commas, k=count):
        before, after = line[:place].split(), line[place:].split()
        words = before[-rng.randint(1, 6) :] + after[: rng.randint(2, 6)]
        text = " ".join(words).replace(";", ",").rstrip(",.?!-") + rng.choice("...?")
        chosen.append(text[0].upper() + text[1:])
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text_file", type=Path, help="LJ Speech's metadata.csv")
    parser.add_argument("table", type=Path, help="the file to write")
    parser.add_argument("--count", type=int, default=14000, help="from the grammar; from the book")
    options = parser.parse_args()

    lines, rng = book_lines(options.text_file), random.Random(1)
    texts = everyday_lines(lines, options.count, rng) + excerpts(lines, options.count, rng)
    onnxruntime.set_seed(0)
    piper, graph = load_piper(), duration_graph()
    config = piper.config
    scales = np.array([config.noise_scale, config.length_scale, config.noise_w_scale], np.float32)
    rows = []
    for text in tqdm([text for text in dict.fromkeys(texts) if "," in text], unit="sentence"):
        ids = np.array(piper.phonemes_to_ids(piper.phonemize(text)[0]))
        feed = {"input": ids[None], "input_lengths": np.array([len(ids)]), "scales": scales}
        frames = graph.run(None, feed)[0].ravel()
        commas = np.flatnonzero(ids == config.phoneme_id_map[","][0])
        pauses = [max(frames[at - 1 : at + 4].sum() - JOIN_FRAMES, 0) for at in commas]
        rows.append("\t".join([text, *(f"{p * HOP / config.sample_rate:.3f}" for p in pauses)]))
    options.table.write_text("\n".join(rows) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
