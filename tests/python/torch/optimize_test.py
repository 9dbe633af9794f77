"""What optimize, freeze and restore keep, change and report."""

import copy
import pickle

import pytest
import torch
from tenon.torch import freeze, optimize, restore
from torch import nn
from twins import assert_near, optimized, ran_on_tenon


class Doubled(nn.Linear):
    def forward(self, input):
        return 2 * super().forward(input)


class Standardised(nn.Conv1d):
    def _conv_forward(self, input, weight, bias):
        return super()._conv_forward(input, weight / weight.std(), bias)


class Zeroed(nn.Linear):
    def reset_parameters(self):
        nn.init.zeros_(self.weight)
        nn.init.ones_(self.bias)


def patched():
    layer = nn.Linear(2, 2)
    layer.forward = torch.sin
    return layer


def small():
    return nn.Sequential(nn.Conv1d(32, 32, 3, padding=1), nn.ReLU(), nn.Linear(40, 50), nn.BatchNorm1d(32)).eval()


def signal():
    return torch.randn(2, 32, 40)


def frozen(model):
    twin = optimized(model)
    freeze(twin)
    return twin


def test_keeps_parameters_keys_and_hooks():
    model, calls = small(), []
    model[2].register_forward_pre_hook(lambda *_: calls.append("before"))
    model[2].register_forward_hook(lambda *_: calls.append("after"))
    model[2].register_full_backward_hook(lambda *_: calls.append("backward"))
    layers, state = list(model), model.state_dict(keep_vars=True)
    optimize(model)
    freeze(model)
    assert list(model) == layers and isinstance(model[2], nn.Linear)
    assert [(key, id(value)) for key, value in model.state_dict(keep_vars=True).items()] == [
        (key, id(value)) for key, value in state.items()
    ]
    with pytest.warns(UserWarning, match="no longer frozen"):
        model(signal()).sum().backward()
    assert calls == ["before", "after", "backward"]


def test_reports_what_it_did():
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), Doubled(2, 2), nn.GELU(), nn.Linear(2, 2))
    report = optimize(model)
    assert report.moved == {"0": "Linear", "3": "GELU", "4": "Linear"}
    assert str(report) == "On Tenon: 2 Linear, 1 GELU\nLeft alone: 2 (Doubled has its own forward)"
    assert optimize(model) == report


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (Standardised(2, 2, 1), "_conv_forward"),
        (patched(), "its own forward"),
        (nn.Linear(2, 2).double(), "float64"),
        (nn.Linear(2, 2, device="meta"), "meta"),
        (nn.LazyLinear(2), "change its class"),
        (nn.utils.parametrizations.weight_norm(nn.Linear(2, 2)), "change its class"),
        (nn.MultiheadAttention(2, 1).out_proj, "never calls it"),
        (nn.Embedding(2, 2, max_norm=1), "max_norm"),
        (nn.Embedding(2, 2, sparse=True), "sparse"),
        (nn.Embedding(2, 2, scale_grad_by_freq=True), "scale_grad_by_freq"),
        (nn.ConvTranspose1d(2, 2, 3, output_padding=1, dilation=2), "output_padding"),
        (nn.InstanceNorm1d(2, track_running_stats=True), "track_running_stats"),
        (nn.MaxPool2d(2, return_indices=True), "return_indices"),
        (nn.AvgPool2d(2, divisor_override=3), "divisor_override"),
        (nn.AvgPool2d(3, padding=1, ceil_mode=True), "ceil_mode"),
    ],
)
def test_leaves_alone(layer, reason):
    kind = type(layer)
    assert reason in optimize(layer).left[""]
    assert type(layer) is kind


def test_moves_a_subclass_that_keeps_the_arithmetic():
    layer = optimized(Zeroed(2, 3))
    assert isinstance(layer, Zeroed) and ran_on_tenon(layer(torch.randn(2)))


def test_weights_may_start_at_any_byte():
    layer, x = optimized(nn.Linear(2, 2, bias=False)), torch.tensor([1.0, 2.0])
    mapped = torch.frombuffer(bytearray(b" " + torch.eye(2).numpy().tobytes()), dtype=torch.float32, offset=1)
    layer.weight = weight = nn.Parameter(mapped.view(2, 2))
    assert torch.equal(layer(x), x)
    optimize(layer)
    assert torch.equal(layer(x), x) and ran_on_tenon(layer(x)) and layer.weight is weight


def test_an_uneven_adaptive_pool_runs_on_pytorch():
    layer, x = nn.AdaptiveAvgPool1d(3), signal()
    assert torch.equal(optimized(layer)(x), layer(x))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_on_tenon_with_weights_of_its_own(duplicate):
    model, x = frozen(small()), signal()
    twin = duplicate(model)
    with torch.no_grad():
        wanted = model(x)
        model[2].weight.zero_()
    assert ran_on_tenon(twin(x))
    assert_near(twin(x), wanted)


def test_restore_gives_back_the_classes():
    model = frozen(small())
    restore(model)
    assert [(type(layer), vars(layer).keys()) for layer in model] == [
        (type(layer), vars(layer).keys()) for layer in small()
    ]


@torch.no_grad()
def test_only_a_frozen_layer_reads_a_copy_of_its_weights():
    model, x = small(), signal()
    wanted, plain, packed = model(x), optimized(model), frozen(model)
    plain(x)
    for twin in (model, plain, packed):
        twin[2].weight.data.mul_(2)
    assert_near(plain(x), model(x))
    assert_near(packed(x), wanted)
    freeze(packed)
    assert_near(packed(x), model(x))


def fused_step(model):
    with torch.enable_grad():
        model(torch.ones(2, 32, 40)).sum().backward()
    torch.optim.SGD(model.parameters(), 0.01, fused=True).step()


CHANGES = {
    "in place": lambda model: model[2].weight.mul_(2),
    "load": lambda model: model.load_state_dict({key: 2 * value for key, value in model.state_dict().items()}),
    "new parameter": lambda model: setattr(model[2], "weight", nn.Parameter(torch.ones(50, 40))),
    "new data": lambda model: setattr(model[2].weight, "data", torch.ones(50, 40)),
    "there and back": lambda model: model.bfloat16().float(),
    "fused step": fused_step,
}


@pytest.mark.parametrize("change", CHANGES)
@torch.no_grad()
def test_a_frozen_layer_notices(change):
    model, x = small(), signal()
    ours = frozen(model)
    CHANGES[change](model)
    with pytest.warns(UserWarning, match="no longer frozen"):
        CHANGES[change](ours)
        assert_near(ours(x), model(x))


@torch.inference_mode()
def test_freezes_a_model_that_was_made_in_inference_mode():
    model, x = small(), signal()
    assert_near(frozen(model)(x), model(x))


def test_a_frozen_layer_passes_gradients_to_its_input():
    model, x = small().requires_grad_(False), signal().requires_grad_()
    assert_near(*(torch.autograd.grad(twin(x).sum(), x)[0] for twin in (frozen(model), model)))


def test_freeze_needs_optimize():
    with pytest.raises(ValueError, match="call optimize first"):
        freeze(small())


@pytest.mark.parametrize(
    "layer",
    [nn.Linear(4, 3), nn.Conv1d(4, 3, 1), nn.Conv1d(32, 3, 50), nn.PReLU(4), nn.BatchNorm1d(4), nn.BatchNorm2d(32)]
    + [nn.GroupNorm(2, 4), nn.LayerNorm(4), nn.MaxPool1d(50)],
    ids=str,
)
def test_refuses_an_input_of_the_wrong_shape(layer):
    with pytest.raises((ValueError, RuntimeError)):
        optimized(layer)(signal())
