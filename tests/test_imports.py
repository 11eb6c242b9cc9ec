"""Imports run one way: down the list of layers, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "ttsbook"
# From the bottom up. A module that is named stands apart from the rest of its folder.
LAYERS = [
    "files threads session backend",
    "audio",
    "text",
    "corpus.readers corpus.tables",
    "align",
    "corpus",
    "layers",
    "acoustic vocoders",
    "voice.folder training.snapshots",  # files on disk
    "training.models engines",  # the registry, and what runs a graph
    "acoustic.sketch acoustic.puzzle_batches acoustic.ernie_sat",  # they consult a shipped voice
    "export.stages export.winograd export.onnx",
    "training.saving",
    "voice",
    "__init__ evaluation editing export",
    "paddlespeech",
    "training",
    "book practice vocoder_bench widgets cli __main__",
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.stem != "_modidx"
}


def height(module):
    heights = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
    return heights[module if module in heights else module.split(".")[0]]


def imports(module, at_once=False):
    """The package's modules that one imports, inside functions too unless `at_once`."""
    path = MODULES[module]
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in tree.body if at_once else ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            here = path.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            top, *rest = *here, *filter(None, (node.module or "").split("."))
            for alias in node.names if top == "ttsbook" else ():
                whole = ".".join([*rest, alias.name])
                yield whole if whole in MODULES else ".".join(rest) or "__init__"


def test_no_module_imports_from_a_higher_layer():
    upward = {(a, b) for a in MODULES for b in imports(a) if height(b) > height(a)}
    assert upward == set()


def test_there_is_no_cycle():
    graph = {module: set(imports(module, at_once=True)) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)
