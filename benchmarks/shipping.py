"""Prints every ratio by which a shipped voice is judged: against Piper, PaddleSpeech and itself.

    python benchmarks/shipping.py --piper PYTHON --paddlespeech PYTHON [SECTION...]

Each peer is installed in an environment of its own, and a flag names its Python:

    --piper          pip install piper-tts
    --paddlespeech   pip install paddlespeech==1.5.0 paddlepaddle==2.6.2 'numpy<2' 'setuptools<80'

Every measurement runs in a fresh process on the same two cores. Linux only; about four minutes on
an idle machine. Word error and DNSMOS take longer, and come from `piper_peer.py quality`.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from piper_peer import PAGES, THREADS, run_pinned, speed, systems_for

import ttsbook

HERE = Path(__file__).resolve().parent
SECTIONS = ("piper", "paddlespeech", "memory")
Figures = dict[str, Any]


def in_worker(task: Callable[..., Figures], *arguments: Any) -> Figures:
    printed = run_pinned([__file__, "worker", task.__name__], json.dumps(arguments, default=str))
    return json.loads(printed.splitlines()[-1])


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def time_sentences(work: str, make: Callable[[Any], np.ndarray]) -> Figures:
    """Make each of PaddleSpeech's sentences once, after others of different lengths."""
    warm_up, *sentences = (dict(np.load(path)) for path in sorted(Path(work).glob("?.npz")))
    for repeats in range(3, 15, 2):  # engines claim memory, and OpenVINO compiles, as they go
        make({key: np.concatenate([array] * repeats) for key, array in warm_up.items()})
    wall, cpu = time.perf_counter(), time.process_time()
    made = [make(sentence) for sentence in sentences]
    clocks = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    wanted = np.concatenate([sentence["samples"] for sentence in sentences])
    error = np.concatenate(made) - wanted
    return clocks | {"db": float(20 * np.log10(wanted.std() / np.sqrt(np.mean(error**2))))}


def paint(voice: ttsbook.Voice, sentence: Any) -> np.ndarray:
    """A sentence's mel, through the imported voice's graphs, with PaddleSpeech's durations."""
    phones, frames = sentence["phones"], sentence["durations"].astype(np.int64)
    blank = np.zeros_like(phones)
    tokens = {"phones": phones, "tones": blank, "places": blank, "speaker": blank[0]}
    return voice.painter.draw(tokens, lambda wanted: frames, pitch=0.0, seed=0)[0]


def ours(work: str, precision: str) -> Figures:
    voice = ttsbook.load_voice(f"{work}/voice", precision=precision, threads=THREADS)
    return time_sentences(work, lambda said: voice.vocoder.waveform(paint(voice, said)))


def their_onnx(work: str, whole: bool) -> Figures:
    """Their vocoder's graph in ONNX Runtime, alone or after a FastSpeech2.

    Their own FastSpeech2 cannot be made a static graph with these versions, so ours stands in.
    """
    import onnx
    import onnxruntime
    import paddle2onnx

    files = (f"{work}/vocoder.{suffix}" for suffix in ("pdmodel", "pdiparams"))
    model = onnx.load_from_string(paddle2onnx.export(*files, opset_version=11, optimize_tool=None))
    leaky = [node for node in model.graph.node if node.op_type == "LeakyRelu"]
    for node in leaky:  # this converter misreads the slopes; the dB column checks the repair
        node.attribute[0].f = 0.01 if node is leaky[-1] else 0.1
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = THREADS, 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows the other
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    voice = ttsbook.load_voice(f"{work}/voice", threads=THREADS)

    def make(said: Any) -> np.ndarray:
        return session.run(None, {"mel": paint(voice, said) if whole else said["mel"]})[0].ravel()

    return time_sentences(work, make)


def prepare(work: str, releases: str) -> Figures:
    from ttsbook.engines.openvino import has_bf16
    from ttsbook.export.voice import export_voice
    from ttsbook.paddlespeech.importing import import_voice

    import_voice([f"{releases}/fastspeech2", f"{releases}/hifigan"], f"{work}/imported")
    export_voice(f"{work}/imported", f"{work}/voice")
    samples = sum(len(np.load(path)["samples"]) for path in sorted(Path(work).glob("?.npz"))[1:])
    rate = json.loads(Path(work, "voice/voice.json").read_bytes())["mel"]["sample_rate"]
    return {"seconds": samples / rate, "bf16": has_bf16()}


def against_paddlespeech(python: str, releases: Path) -> None:
    if not all((releases / name / "reference.npz").exists() for name in ("fastspeech2", "hifigan")):
        run_pinned(
            [str(HERE / "oracle.py"), str(releases), "hifigan", "fastspeech2"], python=python
        )
    with tempfile.TemporaryDirectory() as work:
        printed = run_pinned(
            [str(HERE / "paddlespeech_peer.py"), str(releases), work], python=python
        )
        rows = {"PaddleSpeech as installed": json.loads(printed.splitlines()[-1])}
        facts = in_worker(prepare, work, releases)
        rows["Its ONNX route, with our FastSpeech2"] = in_worker(their_onnx, work, True)
        rows["The same, vocoder only"] = in_worker(their_onnx, work, False)
        for precision in ("fp32", "bf16")[: 1 + facts["bf16"]]:
            rows[f"ttsbook, {precision}"] = in_worker(ours, work, precision)
    print(f"\nFastSpeech2 and HiFi-GAN at the recipe's size, {facts['seconds']:.1f} s of sound\n")
    print("| | x real time | x as installed | x its ONNX route | Signal-to-error | CPU seconds |")
    print("|---" * 6 + "|")
    installed, routed, *_ = (row["wall"] for row in rows.values())
    for name, row in rows.items():
        ratios = " | ".join(f"{t / row['wall']:.2f}" for t in (facts["seconds"], installed, routed))
        error = f"{row['db']:.0f} dB" if "db" in row else ""
        print(f"| {name} | {ratios} | {error} | {row['cpu']:.2f} |")


def an_hour(language: str) -> Figures:
    """Speak a quarter of an hour and then an hour, with no punctuation, into a file."""
    from ttsbook.voice.speech import save_stream

    voice = ttsbook.load_voice(language, threads=THREADS)
    page = " ".join(re.findall(r"\w+", PAGES[language])) + " "
    page = page.replace(" ", "") if language == "zh" else page
    pages, clocks = round(900 / voice.speak(page).duration + 0.5), []
    with tempfile.TemporaryDirectory() as scratch:
        for repeats in (pages, 4 * pages):
            began = time.perf_counter()
            save_stream(voice.stream(page * repeats), f"{scratch}/out.wav")
            clocks.append(time.perf_counter() - began)
        minutes = Path(scratch, "out.wav").stat().st_size / 2 / voice.sample_rate / 60
    return {"minutes": minutes, "peak": megabytes("VmHWM"), "growth": clocks[1] / clocks[0]}


def many_calls(language: str) -> Figures:
    voice = ttsbook.load_voice(language, threads=THREADS)
    words = re.findall(r"\w+" if language == "en" else r"\w", PAGES[language])
    rng, space, held = np.random.default_rng(0), " " * (language == "en"), []
    texts = [space.join(rng.choice(words, rng.integers(1, 9))) for _ in range(2000)]
    for text in texts:
        voice.speak(text)
        held.append(megabytes("VmRSS"))
    some = [PAGES[language], *texts[:31]]
    alone = ttsbook.load_voice(language, threads=1)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(voice.speak, some))
    pairs = zip(together, map(alone.speak, some), strict=True)
    same = all(np.array_equal(ours.audio, theirs.audio) for ours, theirs in pairs)
    return {"early": held[199], "late": held[-1], "same": same}


def against_itself(languages: list[str]) -> None:
    rows = {
        "No punctuation: minutes spoken": "{minutes:.0f}",
        "Its peak memory (MB)": "{peak:.0f}",
        "Its time, over that of a quarter of the text": "{growth:.2f}",
        "Memory after 200 calls; after 2,000 (MB)": "{early:.0f}; {late:.0f}",
        "Eight threads get the same samples as one": "{same}",
    }
    found = [in_worker(an_hour, name) | in_worker(many_calls, name) for name in languages]
    print("\n| |", " | ".join(languages), "|\n|---" + "|---" * len(languages) + "|")
    for label, cell in rows.items():
        print(f"| {label} |", " | ".join(cell.format(**figures) for figures in found), "|")


def main() -> None:
    if sys.argv[1:2] == ["worker"]:
        tasks = {task.__name__: task for task in (ours, their_onnx, prepare, an_hour, many_calls)}
        print(json.dumps(tasks[sys.argv[2]](*json.load(sys.stdin))))
        return
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add, work = parser.add_argument, HERE.parent / "work"
    add("sections", nargs="*", metavar="SECTION", help=f"default: {' '.join(SECTIONS)}")
    add("--piper", default=str(work / "piper/bin/python"), help="a Python that has piper-tts")
    add("--paddlespeech", default=str(work / "oracle/bin/python"), help="PaddleSpeech's Python")
    add("--releases", type=Path, default=work / "releases", help="where seeded models are kept")
    add("--rounds", type=int, default=3, help="against Piper")
    options = parser.parse_args()
    sections = options.sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    for peer in set(sections) - {"memory"}:
        if not Path(getattr(options, peer)).is_file():
            parser.error(f"{getattr(options, peer)} is missing; name a Python with --{peer}")
    if "piper" in sections:
        speed(systems_for(["en", "zh"], options.piper), options.rounds)
    if "paddlespeech" in sections:
        against_paddlespeech(options.paddlespeech, options.releases)
    if "memory" in sections:
        against_itself(["en", "zh"])


if __name__ == "__main__":
    main()
