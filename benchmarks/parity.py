"""Compares every model with PaddleSpeech's, at the recipe's size and with the same seeded weights.

    python benchmarks/parity.py [CASE...]            each case's largest error; fails above 1e-4
    python benchmarks/parity.py [CASE...] --speed    their speeds instead, on an idle machine
    python benchmarks/parity.py --tiny               the tests' small cases, without PaddleSpeech

oracle.py makes any release that is missing. Each is imported into a voice folder and loaded from
there, and an acoustic model's ids go through a vocoder to the samples, as in `ttsbook synthesize`.
Every case is run on Paddle, and again on graphs if it has them.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from oracle_cases import CASES, best_time

from ttsbook.backend import THREADS, nn, paddle
from ttsbook.corpus.batching import Utterance
from ttsbook.paddlespeech.importing import Imported, import_voice
from ttsbook.paddlespeech.recipes import converter
from ttsbook.paddlespeech.release import find_release
from ttsbook.paddlespeech.runners import mel_maker, open_graphs, wave_maker
from ttsbook.training.models import load_model, part_of
from ttsbook.voice.folder import read_manifest

TOLERANCE = 1e-4
QUIETEST = 0.05  # a reference whose samples or mel vary less than this would prove little
PROJECT = Path(__file__).resolve().parents[1]
TINY = PROJECT / "tests" / "data" / "releases"
PACKAGES = "paddlespeech==1.5.0 paddlepaddle==2.6.2 'numpy<2' 'setuptools<80'"
OUR_SETTINGS = ("MKL_DEBUG_CPU_TYPE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
VARIANTS = ("_speakers", "_vector", "_bilingual")  # as fast as their model, so timed only if named
PADDLE_ONLY = ("erniesat", "wavernn", "waveflow")
SYMBOLS = ("language", "phones", "heard", "speakers", "spelling", "tones")
Arrays = Mapping[str, np.ndarray]


def imported(names: list[str], root: Path) -> list[Imported]:
    """These cases' networks, by way of `ttsbook import` and a voice folder."""
    with tempfile.TemporaryDirectory() as scratch:
        voice = import_voice([root / name for name in names], Path(scratch) / "v", graphs=False)
        networks = [load_model(voice, part_of(CASES[name].model)) for name in names]
        manifest = read_manifest(voice)
    symbols = {key: manifest[key] for key in SYMBOLS if key in manifest}
    if hasattr(networks[0].config, "prenet_dropout"):  # which the oracle turns off too
        networks[0].config = replace(networks[0].config, prenet_dropout=0.0)
    return [
        Imported(CASES[name].model, network, find_release(root / name), symbols)
        for name, network in zip(names, networks, strict=True)
    ]


def utterance(given: Arrays) -> Utterance:
    zeros = [0] * len(given["phones"])
    clip = Utterance.to_say(given["phones"], given.get("tones", zeros), zeros)
    clip = replace(clip, speaker=int(given.get("speaker", 0)))
    return replace(clip, speaker_vector=given.get("speaker_vector"))


def refilled(network: nn.Layer, given: Arrays) -> np.ndarray:
    row = (given[key] for key in ("phones", "align_start", "align_end", "speech"))
    return converter("erniesat").refill(network, *row)


def vocoder_outputs(model: str, network: nn.Layer, given: Arrays) -> dict[str, np.ndarray]:
    """Our samples from the same noise; and for two models, the direction that they train in."""
    mel, tensor = given["mel"], paddle.to_tensor
    if model == "wavernn":
        hints = network.hints(network.standardize(tensor(mel[None, :6])))
        logits = network.samples(tensor(given["teacher"][None, :, None]), hints)[0, -100:]
        return {"samples": network.say(mel, given["uniform"]), "logits": logits.numpy()}
    if model == "style_melgan":  # its noise has another layout
        noise = converter(model).noise(given["noise"], len(mel), network.config)
        return {"samples": network(tensor(mel[None]), tensor(noise[None]))[0].numpy()}
    found = {"samples": network.vocode(mel, seed=0)}  # the oracle draws its noise as this does
    if model == "waveflow":
        z, _ = network.to_noise(
            tensor(given["teacher"][None]), network.hints(tensor(mel[None, :6]))
        )
        found["z"] = z.numpy().ravel()
    return found


def errors(name: str, root: Path, graphs: bool = False) -> dict[str, float]:
    """The largest difference from PaddleSpeech in each of a case's outputs."""
    case, given = CASES[name], dict(np.load(root / name / "reference.npz"))
    first, *rest = imported([name, case.vocoder] if case.vocoder else [name], root)
    if case.model == "erniesat":
        found = {"mel": refilled(first.network, given)}
    elif case.phones:
        found = {"mel": mel_maker(first, graphs)(utterance(given), name)}
        if rest:
            found["samples"] = wave_maker(rest[0], graphs)(found["mel"])
    elif graphs and case.model == "style_melgan":  # its noise has another layout
        noise = converter(case.model).noise(given["noise"], len(given["mel"]), first.network.config)
        found = {"samples": open_graphs(first).graphs["vocoder"](mel=given["mel"], noise=noise)[0]}
    elif graphs:
        found = {"samples": wave_maker(first, graphs)(given["mel"])}
    else:
        with paddle.no_grad():
            found = vocoder_outputs(case.model, first.network, given)
    if "waveflow" in (name, case.vocoder):  # theirs ends 272 samples early; we add silence there
        found["samples"] = found["samples"][:-272]
    largest = {}
    for key, ours in found.items():
        if given[key].std() < QUIETEST:
            raise ValueError(f"{name}: the reference's {key} is too near silence to test anything")
        same_shape = ours.shape == given[key].shape
        largest[key] = float(np.abs(ours - given[key]).max()) if same_shape else float("inf")
    return largest


def oracle(python: Path, arguments: list[Any], tuned: bool) -> list[dict[str, Any]]:
    """Run oracle.py, as installed or with our thread and MKL settings, and return its JSON."""
    if not python.exists():
        sys.exit(
            f"{python} is missing. Give --oracle, or make it:\n"
            f"  python3.11 -m venv {python.parents[1]} && {python} -m pip install {PACKAGES}"
        )
    dropped = ("FLAGS_use_stride_kernel", *(() if tuned else OUR_SETTINGS))
    environment = {key: value for key, value in os.environ.items() if key not in dropped}
    command = [python, Path(__file__).with_name("oracle.py"), *arguments]
    command += ["--threads", THREADS] if tuned else []
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"oracle.py failed:\n{done.stderr[-2000:]}")
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"case"')]


def our_time(name: str, root: Path, graphs: bool) -> dict[str, float]:
    given, (ours,) = dict(np.load(root / name / "timed.npz")), imported([name], root)
    network = ours.network
    if not CASES[name].phones:
        return best_time(partial(wave_maker(ours, graphs), given["mel"]))
    if CASES[name].model == "erniesat":
        return best_time(partial(refilled, network, given))
    if hasattr(network.config, "stop_threshold"):  # both sides decode up to the length cap
        network.config = replace(network.config, stop_threshold=2.0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f"{name}: the model did not stop")
        return best_time(partial(mel_maker(ours, graphs), utterance(given), name))


def engines(name: str) -> dict[str, bool]:
    """The ways in which a case can run. `ttsbook import` gives the last."""
    return {"Paddle": False} | ({} if CASES[name].model in PADDLE_ONLY else {"graphs": True})


def compare_speeds(names: list[str], root: Path, python: Path, clock: str) -> None:
    print(f"{clock} seconds; threads for ours and for theirs with our settings: {THREADS}")
    print(f"{'':30}{'output':>15}{'ours':>8}{'as installed':>18}{'our settings':>18}")
    for name in names:
        theirs = [oracle(python, [root, name, "--time"], tuned)[0] for tuned in (False, True)]
        for engine, graphs in engines(name).items():
            ours = our_time(name, root, graphs)
            if not 0 <= ours["size"] - theirs[0]["size"] <= 272 * (name == "waveflow"):
                sys.exit(f"{name}: the outputs differ in length, so the times cannot be compared")
            size = f"{ours['size']} {'frames' if CASES[name].phones else 'samples'}"
            ratios = "".join(f"{t[clock]:10.3f} {t[clock] / ours[clock]:6.1f}x" for t in theirs)
            print(f"{name:22}{engine:8}{size:>15}{ours[clock]:8.3f}{ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add, work = parser.add_argument, PROJECT / "work"
    add("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(CASES)}")
    add("--releases", type=Path, default=work / "releases", help="where they are kept (1.8 GB)")
    add("--oracle", type=Path, default=work / "oracle/bin/python", help="PaddleSpeech's Python")
    add("--tiny", action="store_true", help="use the small cases in tests/data")
    add("--speed", action="store_true", help="time both sides instead")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if args.tiny and args.speed:
        parser.error("speed is measured at the recipe's size; leave out --tiny")
    names = args.cases or [name for name in CASES if not (args.speed and name.endswith(VARIANTS))]
    root = TINY if args.tiny else args.releases
    needed = {*names, *(CASES[name].vocoder for name in names)}
    if missing := [n for n in CASES if n in needed and not (root / n / "reference.npz").exists()]:
        print(f"Making {', '.join(missing)} with PaddleSpeech", flush=True)
        oracle(args.oracle, [root, *missing, *["--tiny"] * args.tiny], tuned=True)
    if args.speed:
        compare_speeds(names, root, args.oracle, args.clock)
        return
    failed = []
    for name in names:
        through = f" (through {CASES[name].vocoder})" if CASES[name].vocoder else ""
        for engine, graphs in engines(name).items():
            found = errors(name, root, graphs)
            failed += [] if all(error < TOLERANCE for error in found.values()) else [name]
            listed = ", ".join(f"{key} {error:.1e}" for key, error in found.items())
            print(f"{name:22}{engine:8}{listed}{through}", flush=True)
    sys.exit(f"Over {TOLERANCE:g}: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
