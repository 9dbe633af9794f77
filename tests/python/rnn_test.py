"""Recurrent networks."""

import dataclasses

import numpy as np
import pytest
import tenon
from support import FLOATS, assert_close, assert_gradients, drawn, wide

GATES = {"plain": 1, "lstm": 4, "gru": 3, "gru_linear_before_reset": 3}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def step(network, w, x, attention, h, c):
    """For a whole batch, with `w` a dictionary."""
    order = list(network.gate_positions)
    from_x = (x @ w["input"].swapaxes(1, 2) + w["bias"][:, None])[order]

    def from_state(h):
        return (h @ w["recurrent"].swapaxes(1, 2) + w["recurrent_bias"][:, None])[order]

    total = from_x + from_state(h)
    if network.cell == "plain":
        return sigmoid(total[0]), c
    if network.cell == "lstm":
        peephole = w["peephole"]
        c = sigmoid(total[1] + peephole[1] * c) * c + sigmoid(total[0] + peephole[0] * c) * np.tanh(total[2])
        return (sigmoid(total[3] + peephole[2] * c) * np.tanh(c)) @ w["projection"].T, c
    u, r = (1 - attention) * sigmoid(total[0]), sigmoid(total[1])
    n = np.tanh(from_x[2] + (from_state(r * h)[2] if network.cell == "gru" else r * from_state(h)[2]))
    return u * h + (1 - u) * n, c


def reference(network, x, weights, lengths, attention, initial_h, initial_c):
    final_h, final_c = initial_h.copy(), initial_c.copy()
    layers, directions = initial_h.shape[:2]
    stacks = [x] * directions
    for layer in range(layers):
        for side in range(directions):
            h, c, rows = final_h[layer, side], final_c[layer, side], {}
            for t in range(len(x))[:: -1 if side or network.direction == "reverse" else 1]:
                live = (t < lengths)[:, None]
                after = step(network, weights[layer * directions + side], stacks[side][t], attention[t], h, c)
                h[:], c[:] = np.where(live, after[0], h), np.where(live, after[1], c)
                rows[t] = h * live
            stacks[side] = np.stack([rows[t] for t in range(len(x))])
        y = np.concatenate(stacks, -1) if network.direction == "both_concat" else sum(stacks)
        if not network.separate_stacks:
            stacks = [y] * directions
    return y, final_h, final_c


def draw_weights(draw, cell, inputs, hidden, outputs, dtype=np.float32):
    rows = GATES[cell], hidden
    shapes = [(*rows, inputs), (*rows, outputs), rows, rows] + [(3, hidden), (outputs, hidden)] * (cell == "lstm")
    return tenon.RnnWeights(*(draw.scattered(draw.random.uniform(-0.7, 0.7, shape).astype(dtype)) for shape in shapes))


def arrays_of(weights):
    return [array for entry in weights for array in vars(entry).values() if array is not None]


@pytest.mark.parametrize("cell", GATES)
@drawn
def test_a_network_and_its_gradients(draw, cell):
    direction = draw.choice("forward", "reverse", "both_concat", "both_sum")
    network = tenon.Rnn(cell, direction, draw.choice(False, True), "sigmoid", draw.random.permutation(GATES[cell]))
    steps, batch, inputs, hidden = draw.integers(4, 1, 4)
    layers, directions = draw.integer(1, 2), 1 + direction.startswith("both")
    outputs = draw.integer(1, 4) if cell == "lstm" else hidden
    deeper = outputs * (1 + (direction == "both_concat" and not network.separate_stacks))
    widths = np.repeat([inputs, deeper][:layers], directions)
    weights = [draw_weights(draw, cell, width, hidden, outputs) for width in widths]
    x, lengths = draw.array((steps, batch, inputs)), np.array(draw.integers(batch, 0, steps), np.int32)
    h, c = (draw.array((layers, directions, batch, width)) for width in (outputs, hidden))
    attention = draw.random.random((steps, batch, 1), np.float32)
    lstm, gru = cell == "lstm", cell.startswith("gru")
    shared = {"lengths": lengths, "attention": attention if gru else None}

    def outputs_of(x, h, c, attention, *parameters):
        rest = iter(parameters)
        named = [{name: next(rest) for name, array in vars(w).items() if array is not None} for w in weights]
        return reference(network, x, named, lengths, attention, h, c)[: 2 + lstm]

    arguments = [x, h, c, attention, *arrays_of(weights)]
    *results, workspace = tenon.rnn(
        network, x, weights, initial_h=h, initial_c=c if lstm else None, return_workspace=True, **shared
    )
    assert lstm or results.pop() is None
    for actual, expected in zip(results, outputs_of(*wide(*arguments)), strict=True):
        assert_close(actual, expected)

    diffs = [draw.array(result.shape) for result in results]
    finals = dict(zip(["diff_final_h", "diff_final_c"], diffs[1:], strict=False))
    gradients = tenon.rnn_backward_data(network, diffs[0], weights, workspace, **finals, **shared)
    assert [gradient is not None for gradient in gradients] == [True, True, lstm, gru]
    gradients = [np.zeros_like(of) if found is None else found for found, of in zip(gradients, arguments, strict=False)]
    gradients += arrays_of(tenon.rnn_backward_weights(network, x, weights, workspace, lengths=lengths))
    flat = np.concatenate([diff.ravel() for diff in diffs])
    assert_gradients(draw, lambda *of: np.concatenate([y.ravel() for y in outputs_of(*of)]), arguments, flat, gradients)


@pytest.mark.parametrize("dtype", FLOATS)
@drawn
def test_a_sequence_continues_from_states_that_change_in_place(draw, dtype):
    weights = [draw_weights(draw, "lstm", 3, 5, 4, dtype)]
    x = draw.array((2, 6, 3), dtype).copy().swapaxes(0, 1)
    y, final_h, final_c = tenon.rnn("lstm", x, weights)
    assert (y.dtype, final_h.dtype, final_c.dtype) == (dtype, dtype, np.float32)
    assert y.swapaxes(0, 1).flags.c_contiguous

    _, h, c = tenon.rnn("lstm", x[:2], weights)
    rest, same_h, same_c = tenon.rnn("lstm", x[2:], weights, initial_h=h, initial_c=c, out=(None, h, c))
    assert same_h is h and same_c is c
    for actual, expected in [(rest, y[2:]), (h, final_h), (c.astype(dtype), final_c)]:
        assert_close(actual, *wide(expected), dtype)


@drawn
def test_parameter_gradients_go_to_out_or_are_left_out(draw):
    weights = [draw_weights(draw, "gru", 3, 2, 2)]
    x = draw.array((4, 2, 3))
    y, h, _, workspace = tenon.rnn("gru", x, weights, return_workspace=True, out=(None, False, None, None))
    assert h is None
    tenon.rnn_backward_data("gru", y, weights, workspace)
    (once,) = tenon.rnn_backward_weights("gru", x, weights, workspace)

    given = tenon.RnnWeights(False, np.empty_like(once.recurrent))
    (total,) = tenon.rnn_backward_weights("gru", x, weights, workspace, out=[given])
    assert total.input is None and total.recurrent is given.recurrent
    out = [dataclasses.replace(total, input=False)]
    tenon.rnn_backward_weights("gru", x, weights, workspace, accumulate=True, out=out)
    for actual, expected in zip(arrays_of([total]), arrays_of([once])[1:], strict=True):
        assert_close(actual, 2 * expected)


X = np.ones((1, 2, 2), np.float32)
WEIGHTS = [tenon.RnnWeights(X, X)]


def test_dropout_between_layers_is_that_of_single_layers():
    random, width = np.random.default_rng(0), 5
    x, dy = random.standard_normal((2, 4, 3, width), np.float32)
    weights = [tenon.RnnWeights(*random.standard_normal((2, 3, width, width), np.float32)) for _ in range(3)]
    y, _, _, workspace = tenon.rnn("gru", x, weights, dropout=0.5, seed=7, offset=2, return_workspace=True)
    dx = tenon.rnn_backward_data("gru", dy, weights, workspace, dropout=0.5, seed=7, offset=2)[0]

    def drop(values, layer):
        return tenon.dropout(values, 0.5, seed=7, offset=2 * len(weights) + layer) if layer < 2 else values

    workspaces = []
    for layer, own in enumerate(weights):
        x, _, _, workspace = tenon.rnn("gru", x, [own], return_workspace=True)
        x = drop(x, layer)
        workspaces.append(workspace)
    for layer in (2, 1, 0):
        dy = tenon.rnn_backward_data("gru", drop(dy, layer), [weights[layer]], workspaces[layer])[0]
    assert_close(y, x)
    assert_close(dx, dy)
    with pytest.raises(ValueError, match="needs a workspace"):
        tenon.rnn("gru", x, weights, dropout=0.5)


def backward_weights(**options):
    return tenon.rnn_backward_weights("plain", X, WEIGHTS, np.zeros(9999, np.float32), **options)


MISTAKES = [
    (ValueError, "one of plain, lstm", lambda: tenon.rnn("elman", X, WEIGHTS)),
    (TypeError, "must be an Rnn", lambda: tenon.rnn(1, X, WEIGHTS)),
    (TypeError, "a list of RnnWeights", lambda: tenon.rnn("plain", X, [X])),
    (ValueError, "weights", lambda: tenon.rnn("plain", X, [])),
    (ValueError, "recurrent", lambda: tenon.rnn_backward_data("plain", X, [tenon.RnnWeights()], X)),
    (ValueError, "no order", lambda: tenon.rnn(tenon.Rnn("plain", gate_positions=[1 << 32]), X, WEIGHTS)),
    (ValueError, "final_c", lambda: tenon.rnn("plain", X, WEIGHTS, out=(None, None, X[None].copy()))),
    (ValueError, "accumulate reads a result", lambda: backward_weights(accumulate=True)),
    (ValueError, "out has 0 entries", lambda: backward_weights(out=[])),
    (ValueError, "a bias that weights lacks", lambda: backward_weights(out=[tenon.RnnWeights(bias=X[0].copy())])),
]


@pytest.mark.parametrize(("exception", "reason", "call"), MISTAKES)
def test_a_mistake(exception, reason, call):
    with pytest.raises(exception, match=reason):
        call()
