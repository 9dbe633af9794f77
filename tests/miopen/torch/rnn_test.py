import itertools

import pytest
import torch
from helpers import assert_close, blank, leaves, pairs, randn, refused
from miopen import OUT, TYPES, miopen
from torch.nn.utils import rnn as packing

HANDLE = miopen.handle
HIDDEN, BATCH, STEPS = 7, 4, 5
# MIOpen's mode, and where each of its gates lies among PyTorch's.
CELLS = {"relu": (0, [0]), "tanh": (1, [0]), "lstm": (2, [0, 1, 3, 2]), "gru": (3, [1, 0, 2])}
each_cell = pytest.mark.parametrize("cell", CELLS)


class Network:
    """The same network in MIOpen and in PyTorch."""

    def __init__(self, cell, layers=2, directions=2, bias=True, skip=False, dtype=torch.float32, dropout=None):
        mode, self.order = CELLS[cell]
        self.width, self.dtype, self.skip = HIDDEN if skip else 3, dtype, skip
        self.type = getattr(miopen, TYPES[dtype])
        self.descriptor = miopen.CreateRNNDescriptor(OUT)
        settings = int(skip), directions - 1, mode, int(bias), 0, self.type
        miopen.SetRNNDescriptor_V2(self.descriptor, HIDDEN, layers, dropout, *settings)
        assert miopen.GetRNNDescriptor_V2(self.descriptor, *[OUT] * 9) == (HIDDEN, layers, dropout, *settings)
        kind, options = {"lstm": (torch.nn.LSTM, {}), "gru": (torch.nn.GRU, {})}.get(
            cell, (torch.nn.RNN, {"nonlinearity": cell})
        )
        self.model = (
            kind(self.width, HIDDEN, layers, bias=bias, bidirectional=directions == 2, **options).to(dtype).double()
        )
        for weights in self.model.all_weights[:directions] if skip else []:
            weights[0].data.copy_(torch.eye(HIDDEN).repeat(len(self.order), 1))
        self.directions = directions
        self.step = torch.empty(BATCH, self.width, dtype=dtype)
        self.weights = self.flat(lambda parameter: parameter.detach()).to(dtype)
        self.states = [
            randn(layers * directions, BATCH, HIDDEN, dtype=dtype) for _ in range(2 if cell == "lstm" else 1)
        ]

    def blocks(self):
        """The place, the kind and the parameter, in the order of MIOpen's buffer. Kinds run W, R, bW, bR."""
        groups = self.model.all_weights
        for kinds in [(0, 1), (2, 3)][: len(groups[0]) // 2]:
            for first, kind, direction in itertools.product(
                range(0, len(groups), self.directions), kinds, range(self.directions)
            ):
                if not (self.skip and first == kind == 0):
                    yield first + direction, kind, groups[first + direction][kind]

    def gates(self, values):
        return values.unflatten(0, (-1, HIDDEN))[self.order]

    def flat(self, values_of):
        return torch.cat([self.gates(values_of(parameter)).flatten() for _, _, parameter in self.blocks()])

    def expected(self, x, lengths):
        """Padded y and the final states, their random gradients, and those of x, the initial states and the weights."""
        x, *states = inputs = leaves(x, *self.states)
        packed = packing.pack_padded_sequence(x, lengths, enforce_sorted=False)
        y, final = self.model(packed, tuple(states) if len(states) == 2 else states[0])
        outputs = [packing.pad_packed_sequence(y, total_length=STEPS)[0], *(final if len(states) == 2 else [final])]
        given = [randn(*output.shape, dtype=self.dtype) for output in outputs]
        torch.autograd.backward(outputs, [each.double() for each in given])
        return outputs, given, [*(each.grad for each in inputs), self.flat(lambda parameter: parameter.grad)]


def two(states):
    return [*states, None][:2]


def assert_all_close(found, wanted):
    for actual, expected in zip(found, wanted, strict=True):
        assert_close(actual, expected, slack=2)


def train_by_steps(net, x, lengths, padded=False):
    """Runs the calls that take a descriptor for each step, and holds them to PyTorch."""
    outputs, given, gradients = net.expected(x, lengths)
    batches = [sum(length > step for length in lengths) for step in range(STEPS)]

    def stored(sequence):
        return sequence if padded else torch.cat([rows[:batch] for rows, batch in zip(sequence, batches, strict=True)])

    miopen.SetRNNPaddingMode(net.descriptor, int(padded))
    xs, ys = ([rows[:batch] for rows, batch in zip(each, batches, strict=True)] for each in (x, given[0]))
    x, dy, w = stored(x), stored(given[0]), net.weights
    start = HANDLE, net.descriptor, STEPS
    assert miopen.GetRNNWorkspaceSize(*start, xs, OUT) == 0
    assert miopen.GetRNNInputTensorSize(*start, xs, OUT) == x.nbytes
    assert miopen.GetRNNHiddenTensorSize(*start, xs, OUT) == net.states[0].nbytes
    reserve = torch.empty(miopen.GetRNNTrainingReserveSize(*start, xs, OUT), dtype=torch.uint8)
    for function, rest in [(miopen.RNNForwardInference, ()), (miopen.RNNForwardTraining, (reserve, len(reserve)))]:
        y, final = blank(dy), [blank(state) for state in net.states]
        function(*start, xs, x, *pairs(*two(net.states), w), ys, y, *pairs(*two(final)), None, 0, *rest)
        assert_all_close([y, *final], [stored(outputs[0]), *outputs[1:]])

    dx, dw, initial = blank(x), blank(w), [blank(state) for state in net.states]
    spaces = None, 0, reserve, len(reserve)
    weights_call = *start, xs, x, *pairs(net.states[0]), ys, y, dw, dw, *spaces
    with refused("has not been through this network's backward pass", dw):
        miopen.RNNBackwardWeights(*weights_call)
    miopen.RNNBackwardData(
        *start, ys, y, ys, dy, *pairs(*two(given[1:]), w, *two(net.states)), xs, dx, *pairs(*two(initial)), *spaces
    )
    miopen.RNNBackwardWeights(*weights_call)
    assert_all_close([dx, *initial, dw], [stored(gradients[0]), *gradients[1:]])


@each_cell
@pytest.mark.parametrize(("layers", "directions"), [(1, 1), (3, 1), (2, 2)])
@pytest.mark.parametrize(("bias", "skip"), [(True, False), (False, False), (True, True)])
@pytest.mark.parametrize(("lengths", "padded"), [([5, 5, 5, 5], False), ([5, 3, 3, 1], False), ([5, 4, 2, 2], True)])
def test_a_descriptor_for_each_step(cell, layers, directions, bias, skip, lengths, padded):
    net = Network(cell, layers, directions, bias, skip)
    train_by_steps(net, randn(STEPS, BATCH, net.width), lengths, padded)


@each_cell
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_types(cell, dtype):
    train_by_steps(Network(cell, layers=1, dtype=dtype), randn(STEPS, BATCH, 3, dtype=dtype), [5, 3, 3, 1])


def sequences(layout, width, lengths):
    descriptor, back = miopen.CreateSeqTensorDescriptor(OUT), torch.zeros(BATCH, dtype=torch.int32)
    settings = miopen.miopenFloat, layout, STEPS, BATCH, width
    miopen.SetRNNDataSeqTensorDescriptor(descriptor, *settings, lengths, None)
    assert miopen.GetRNNDataSeqTensorDescriptor(descriptor, *[OUT] * 5, BATCH, back, None) == settings
    assert back.tolist() == lengths
    return descriptor


def train_sequences(net, x, dy, diff_final, layout, lengths):
    """Gives y and the final states, then the gradients."""
    xs, ys, w, h = (
        sequences(layout, net.width, lengths),
        sequences(layout, dy.shape[-1], lengths),
        net.weights,
        net.states[0],
    )
    size, room = miopen.GetRNNTempSpaceSizes(HANDLE, net.descriptor, xs, miopen.miopenRNNTraining, OUT, OUT)
    spaces = w.nbytes, None, size, torch.empty(room, dtype=torch.uint8), room
    y, dx, dw = blank(dy), blank(x), blank(w)
    final, initial = ([blank(state) for state in net.states] for _ in range(2))
    (hx, cx), (hy, cy), (dhy, dcy), (dhx, dcx) = map(two, (net.states, final, diff_final, initial))
    forward = HANDLE, net.descriptor, miopen.miopenRNNTraining, xs, x, h, hx, hy, h, cx, cy, ys, y, w
    with refused("reserveSpaceNumBytes", y):
        miopen.RNNForward(*forward, *spaces[:-1], room - 1)
    miopen.RNNForward(*forward, *spaces)
    miopen.RNNBackwardSeqData(HANDLE, net.descriptor, ys, y, dy, h, hx, dhy, dhx, h, cx, dcy, dcx, xs, dx, w, *spaces)
    miopen.RNNBackwardWeightsSeqTensor(HANDLE, net.descriptor, xs, x, h, hx, ys, y, dw, *spaces)
    return [y, *final], [dx, *initial, dw]


@each_cell
@pytest.mark.parametrize(("layout", "lengths"), [(1, [4, 3, 3, 1]), (2, [2, 5, 1, 3]), (3, [2, 4, 1, 3])])
def test_sequence_tensors(cell, layout, lengths):
    def stored(sequence):
        if layout == miopen.miopenRNNDataSeqMajorNotPadded:
            return packing.pack_padded_sequence(sequence, lengths).data
        return sequence.transpose(0, layout - 2).contiguous()

    net, x = Network(cell), randn(STEPS, BATCH, 3)
    outputs, given, gradients = net.expected(x, lengths)
    results = train_sequences(net, stored(x), stored(given[0]), given[1:], layout, lengths)
    for found, wanted in zip(results, (outputs, gradients), strict=True):
        assert_all_close(found, [stored(wanted[0]), *wanted[1:]])


def test_dropout_acts_between_the_layers_and_has_its_gradient():
    dropout, states = miopen.CreateDropoutDescriptor(OUT), torch.zeros(8, dtype=torch.uint8)
    miopen.SetDropoutDescriptor(dropout, HANDLE, 0.5, states, 8, 7, False, False, 0)
    net, x = Network("tanh", directions=1, dropout=dropout), randn(STEPS, BATCH, 3)
    ones, mask, dy = torch.ones(STEPS, BATCH, HIDDEN), torch.empty(STEPS, BATCH, HIDDEN), randn(STEPS, BATCH, HIDDEN)
    miopen.DropoutForward(HANDLE, dropout, ones, *pairs(ones, mask), None, 0)

    def layer(number, x):
        state = net.states[0][number : number + 1].double()
        return torch.rnn_tanh(x, state, net.model.all_weights[number], True, 1, 0, False, False, False)[0]

    (leaf,) = leaves(x)
    expected = layer(1, layer(0, leaf) * mask)
    expected.backward(dy.double())
    (y, _), (dx, _, dw) = train_sequences(net, x, dy, [None], 2, [STEPS] * BATCH)
    assert_all_close([y, dx, dw], [expected, leaf.grad, net.flat(lambda parameter: parameter.grad)])


@each_cell
@pytest.mark.parametrize("skip", [False, True])
def test_the_parameter_calls_find_each_gate(cell, skip):
    net, described = Network(cell, layers=3, skip=skip), miopen.CreateTensorDescriptor(OUT)
    start, w, built = (HANDLE, net.descriptor), net.weights, blank(net.weights)
    assert miopen.GetRNNParamsSize(*start, net.step, OUT, net.type) == w.nbytes
    miopen.GetRNNParamsDescriptor(*start, net.step, described, net.type)
    assert miopen.GetTensorNumBytes(described, OUT) == w.nbytes
    for place, kind, parameter in net.blocks():
        name = "Bias" if kind >= 2 else "Param"
        for number, gate in enumerate(net.gates(parameter.detach().float()), kind % 2 * len(net.order)):
            size = getattr(miopen, f"GetRNNLayer{name}Size")(
                *start, place, *([] if kind >= 2 else [net.step]), number, OUT
            )
            offset = getattr(miopen, f"GetRNNLayer{name}Offset")(
                net.descriptor, place, net.step, number, described, OUT
            )
            assert torch.equal(w[offset : offset + size // 4], gate.flatten())
            getattr(miopen, f"GetRNNLayer{name}")(*start, place, net.step, w, w, number, described, copy := blank(gate))
            getattr(miopen, f"SetRNNLayer{name}")(*start, place, net.step, built, built, number, described, copy)
    assert torch.equal(built, w)
    with refused("skips the first layer" if skip else "layer: it is 6"):
        miopen.GetRNNLayerParamOffset(net.descriptor, 0 if skip else 6, net.step, 0, described, OUT)


def test_refuses_a_later_step_unlike_the_first():
    net = Network("gru")
    wider = torch.empty(BATCH, net.width + 1)
    for step, cause in [(wider, "width must stay"), (wider[:, 1:], "must be packed"), (net.step.half(), "it is f16")]:
        with refused(cause):
            miopen.GetRNNWorkspaceSize(HANDLE, net.descriptor, 3, [net.step, net.step, step], OUT)


def test_refuses_a_batch_that_grows():
    net = Network("gru")
    with refused("must not grow"):
        miopen.GetRNNWorkspaceSize(HANDLE, net.descriptor, 2, [net.step[:1], net.step], OUT)
    with refused("must not grow"):
        sequences(miopen.miopenRNNDataSeqMajorNotPadded, 3, [1, 2, 1, 1])
