"""The attention blocks: padding, the cache, quick gradients, and export at any length."""

import numpy as np
import pytest

from ttsbook.backend import functional, nn, paddle
from ttsbook.engines.graph import OnnxGraph
from ttsbook.export.onnx import trace
from ttsbook.export.stages import Method, Stage
from ttsbook.layers.attention import Attention, ScaledPositions, position_codes, softmax
from ttsbook.layers.conformer import Conformer
from ttsbook.layers.postnet import Postnet
from ttsbook.layers.transformer import LayerNorm, Transformer, TransformerDecoder


class Blocks(nn.Layer):
    """One of each."""

    def __init__(self):
        super().__init__()
        self.positions = ScaledPositions(8)
        self.transformer = Transformer(8, 2, 12, 1, (3, 3))
        self.conformer = Conformer(8, 2, 12, 1, (3, 3), depthwise=5)
        self.legacy = Conformer(8, 2, 12, 1, legacy=True)
        self.decoder = TransformerDecoder(8, 2, 12, 2)
        self.postnet = Postnet(8, 6, 2, dropout=0.0)

    def whole(self, x, mask=None):
        table = position_codes(99.0 - paddle.arange(paddle.shape(x)[1], dtype="float32"), 8)
        x = self.transformer(self.positions(x), mask)[0]
        x = self.legacy(self.conformer(x, mask)[0], mask, table)[0]
        return (self.postnet(self.decoder(x, x, mask)[0], mask),)

    def advance(self, x, memory, *past):
        x = self.positions(x, paddle.shape(past[0])[2].astype("float32"))
        state, weights, past = self.decoder.step(x, self.decoder.remember(memory), list(past))
        return state, weights, *past


@pytest.fixture
def blocks():
    paddle.seed(0)
    model = Blocks()
    model.eval()
    return model


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def test_padding_changes_nothing(blocks):
    x, lengths = paddle.to_tensor(noise(3, 9, 8)), (9, 4, 1)
    mask = paddle.to_tensor((np.arange(9) < np.c_[list(lengths)])[..., None], "float32")
    together = blocks.whole(x, mask)[0].numpy()
    for row, length in enumerate(lengths):
        alone = blocks.whole(x[row : row + 1, :length])[0].numpy()
        np.testing.assert_allclose(together[row, :length], alone[0], atol=2e-5)


def test_padding_changes_nothing_in_training(blocks):
    blocks.train()
    x = paddle.to_tensor(noise(1, 9, 8))
    mask = paddle.to_tensor(np.arange(9)[None, :, None] < 6, "float32")
    padded = blocks.whole(x, mask)[0]
    padded.sum().backward()
    np.testing.assert_allclose(padded[:, :6], blocks.whole(x[:, :6])[0], atol=1e-4)


def test_steps_equal_one_pass(blocks):
    x, memory = paddle.to_tensor(noise(2, 5, 8)), paddle.to_tensor(noise(2, 3, 8))
    states, attention = blocks.decoder(blocks.positions(x), memory)
    past = blocks.decoder.no_past(2)
    for n in range(5):
        state, weights, *past = blocks.advance(x[:, n : n + 1], memory, *past)
        np.testing.assert_allclose(state[:, 0], states[:, n], atol=1e-5)
        np.testing.assert_allclose(weights, paddle.stack(attention, 1)[:, :, :, n], atol=1e-5)


def test_quick_forms_have_paddles_values_and_gradients():
    norm = LayerNorm(8)
    norm.weight.set_value(noise(8))
    usual_norm = lambda x: functional.layer_norm(x, 8, norm.weight, norm.bias)  # noqa: E731
    for pair in ((softmax, functional.softmax), (norm, usual_norm)):
        results = []
        for function in pair:
            x = paddle.to_tensor(3 * noise(2, 5, 8) + 100, stop_gradient=False)
            y = function(x)
            (y * paddle.to_tensor(noise(5, 8))).sum().backward()
            results.append([y.numpy(), x.grad.numpy()])
        np.testing.assert_allclose(*results, atol=2e-4)


def test_graphs_run_at_any_length(blocks, tmp_path):
    whole = [{"x": noise(1, n, 8)} for n in (5, 1, 23)]
    steps = [
        {"x": noise(1, 1, 8), "memory": noise(1, n + 1, 8)}
        | {f"past{k}": k + noise(1, 2, n, 4) for k in range(4)}
        for n in (3, 9, 0)
    ]
    for method, examples, outputs in (("whole", whole, "y"), ("advance", steps, "ywabcd")):
        stage = Stage(Method(blocks, method), list(examples[0]), list(outputs))
        path = tmp_path / f"{method}.onnx"
        path.write_bytes(trace(stage, examples[:2]).SerializeToString())
        for inputs in examples:
            for ours, theirs in zip(OnnxGraph(path).run(inputs), stage.run(inputs), strict=True):
                np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_impossible_sizes_are_refused():
    with pytest.raises(ValueError, match="do not divide"):
        Attention(10, 3)
    with pytest.raises(ValueError, match="odd size"):
        Conformer(8, 2, 8, 1, depthwise=4)
    with pytest.raises(ValueError, match="two kernel sizes"):
        Transformer(8, 2, 8, 1, (3,))
    with pytest.raises(ValueError, match="needs a table"):
        Conformer(8, 2, 8, 1, legacy=True)(paddle.zeros([1, 3, 8]))
