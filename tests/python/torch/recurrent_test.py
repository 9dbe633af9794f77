"""`tenon.rnn` and its gradients against PyTorch's recurrent layers in float64, mapped as in docs/rnn.md."""

import copy

import pytest
import tenon
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from twins import assert_near

LAYERS = {
    "tanh": (torch.nn.RNN, {}, {"cell": "plain"}),
    "relu": (torch.nn.RNN, {"nonlinearity": "relu"}, {"cell": "plain", "activation": "relu"}),
    "lstm": (torch.nn.LSTM, {}, {"cell": "lstm"}),
    "projected": (torch.nn.LSTM, {"proj_size": 6}, {"cell": "lstm"}),
    "gru": (torch.nn.GRU, {}, {"cell": "gru_linear_before_reset", "gate_positions": (1, 0, 2)}),
}
LENGTHS = [7, 5, 5, 1]


def weights_of(module, part):
    def by_gate(parameters):
        return [part(parameter).unflatten(0, (-1, module.hidden_size)) for parameter in parameters]

    return [
        tenon.RnnWeights(*by_gate(entry[:4]), projection=part(entry[4]) if module.proj_size else None)
        for entry in module.all_weights
    ]


@pytest.mark.parametrize("form", ["whole", "padded", "packed"])
@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize("name", LAYERS)
def test_results_and_gradients_are_those_of_pytorch(name, directions, form):
    layer, options, kind = LAYERS[name]
    module = layer(11, 19, num_layers=2, bidirectional=directions == 2, **options)
    exact = copy.deepcopy(module).double()
    lstm, lengths = layer is torch.nn.LSTM, LENGTHS if form != "whole" else [7] * 4
    x = torch.randn(7, 4, 11, dtype=torch.float64, requires_grad=True)
    widths = [module.proj_size or 19, 19][: 1 + lstm]
    states = [torch.randn(2 * directions, 4, width, dtype=torch.float64, requires_grad=True) for width in widths]
    y, finals = exact(pack_padded_sequence(x, lengths), tuple(states) if lstm else states[0])
    y, finals = pad_packed_sequence(y)[0], finals if lstm else [finals]
    dy, *diff_finals = (torch.randn_like(output) for output in (y, *finals))
    torch.autograd.backward([y, *finals], [dy, *diff_finals])

    def sequence(tensor):
        return (pack_padded_sequence(tensor, lengths).data if form == "packed" else tensor).detach().float()

    def state(tensor):
        return tensor.detach().float().unflatten(0, (2, directions))

    def named(prefix, tensors):
        return {prefix + letter: state(tensor) for letter, tensor in zip("hc", tensors, strict=False)}

    network = tenon.Rnn(direction="both_concat" if directions == 2 else "forward", **kind)
    weights = weights_of(module, torch.Tensor.detach)
    given = {"lengths": None if form == "whole" else torch.tensor(lengths, dtype=torch.int32)}
    *found, workspace = tenon.rnn(
        network, sequence(x), weights, return_workspace=True, **given, **named("initial_", states)
    )
    found += tenon.rnn_backward_data(
        network, sequence(dy), weights, workspace, **given, **named("diff_final_", diff_finals)
    )
    wanted = [sequence(y), *map(state, finals), sequence(x.grad), *(state(initial.grad) for initial in states)]
    for pair in zip([tensor for tensor in found if tensor is not None], wanted, strict=True):
        assert_near(*pair)

    gradients = tenon.rnn_backward_weights(network, sequence(x), weights, workspace, **given)
    for ours, theirs in zip(gradients, weights_of(exact, lambda parameter: parameter.grad), strict=True):
        for pair in zip(vars(ours).values(), vars(theirs).values(), strict=True):
            assert_near(*pair)
