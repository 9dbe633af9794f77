"""Losses and optimisers."""

import pytest
import torch
from helpers import assert_close, blank, each_float, leaves, pairs, randn, refused
from miopen import OUT, miopen
from torch.nn import functional

HANDLE = miopen.handle
each_reduction = pytest.mark.parametrize(("mode", "reduction"), [(0, "none"), (1, "sum"), (2, "mean")])
RATE, BETAS, DECAY, EPSILON = 0.125, (0.875, 0.5), 0.25, 1e-3


@each_float
@each_reduction
def test_soft_margin_loss(dtype, mode, reduction):
    x, target = 4 * randn(3, 5, 37, dtype=dtype), randn(3, 5, 37, dtype=dtype, layout="last").sign()
    (leaf,) = leaves(x)
    expected = functional.soft_margin_loss(leaf, target.double(), reduction=reduction)
    loss, dloss, dx = blank(expected, dtype), randn(*x.shape, dtype=dtype), blank(x)
    assert miopen.GetSoftMarginLossForwardWorkspaceSize(HANDLE, x, target, loss, mode, OUT) == 0
    miopen.SoftMarginLossForward(HANDLE, *pairs(x, target, loss), mode, None, 0)
    miopen.SoftMarginLossBackward(HANDLE, *pairs(x, target, dloss, dx), mode)
    assert_close(loss, expected)
    assert_close(dx, torch.autograd.grad(expected.sum(), leaf)[0] * dloss)


@each_float
@each_reduction
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("classes", [3, 200])
def test_multi_margin_loss(dtype, mode, reduction, power, classes):
    x, weight, target = randn(9, classes, dtype=dtype), randn(classes, dtype=dtype), torch.randint(classes, (9,))
    losses = functional.multi_margin_loss(x.double(), target, power, 0.5, weight.double(), reduction="none")
    target[2], target[5] = classes, -1
    losses[[2, 5]] = 0 if mode else torch.nan
    expected = losses if reduction == "none" else getattr(losses, reduction)()
    loss = blank(expected, dtype)
    assert miopen.GetMultiMarginLossForwardWorkspaceSize(HANDLE, x, target, weight, loss, power, 0.5, mode, OUT) == 0
    with refused("must be 1 or 2", loss):
        miopen.MultiMarginLossForward(HANDLE, *pairs(x, target, weight, loss), 3, 0.5, mode, None, 0)
    miopen.MultiMarginLossForward(HANDLE, *pairs(x, target, weight, loss), power, 0.5, mode, None, 0)
    assert_close(loss, expected)


def ctc(blank_id, softmax):
    descriptor = miopen.CreateCTCLossDescriptor(OUT)
    miopen.SetCTCLossDescriptor(descriptor, miopen.miopenFloat, blank_id, softmax)
    assert miopen.GetCTCLossDescriptor(descriptor, OUT, OUT, OUT) == (miopen.miopenFloat, blank_id, softmax)
    return descriptor


@pytest.mark.parametrize("softmax", [True, False])
@pytest.mark.parametrize(("given", "blank_id"), [(-5, 0), (99, 5)])
@pytest.mark.parametrize("steps", [12, 300])
def test_ctc_loss(softmax, given, blank_id, steps):
    label_lengths, input_lengths = [steps // 3, 0, 1, 3], [steps, 5, 1, steps - 2]
    labels = torch.randint(5, (sum(label_lengths),), dtype=torch.int32) + (blank_id == 0)
    x = randn(steps, 4, 6, layout="gaps") if softmax else randn(steps, 4, 6).log_softmax(2)
    (leaf,) = leaves(x)
    expected = functional.ctc_loss(leaf.log_softmax(2), labels.long(), input_lengths, label_lengths, blank_id, "none")
    (gradient,) = torch.autograd.grad(expected.sum(), leaf)
    if not softmax:
        gradient = torch.where(
            torch.arange(steps)[:, None, None] < torch.tensor(input_lengths)[:, None], gradient / leaf.exp() - 1, 0
        )
    loss, dx, descriptor = blank(expected, torch.float32), blank(x), ctc(given, softmax)
    assert miopen.GetCTCLossWorkspaceSize(HANDLE, x, dx, labels, label_lengths, input_lengths, 0, descriptor, OUT) == 0
    miopen.CTCLoss(HANDLE, x, x, labels, label_lengths, input_lengths, loss, dx, dx, 0, descriptor, None, 0)
    assert_close(loss, expected)
    assert_close(dx, gradient)


@pytest.mark.parametrize(
    ("labels", "steps", "reason"),
    [([1, 2], 5, "has 5 steps"), ([1, 3], 4, "3 classes"), ([0], 4, "the blank"), ([1, 1, 1], 4, "needs 5 steps")],
)
def test_ctc_refusals(labels, steps, reason):
    x, dx, loss = randn(4, 1, 3), randn(4, 1, 3), randn(1)
    with refused(reason):
        miopen.GetCTCLossWorkspaceSize(HANDLE, x, dx, labels, [len(labels)], [steps], 0, ctc(0, True), OUT)
    with refused(reason, loss, dx):
        miopen.CTCLoss(HANDLE, x, x, labels, [len(labels)], [steps], loss, dx, dx, 0, ctc(0, True), None, 0)


def single(value, dtype=torch.int32):
    return torch.tensor([value], dtype=dtype)


@pytest.mark.parametrize("amsgrad", [False, True])
@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("decoupled", [False, True])
@pytest.mark.parametrize("in_place", [False, True])
def test_adam(amsgrad, maximize, decoupled, in_place):
    states = [randn(5, 37), *(torch.zeros(5, 37) for _ in range(3))]
    (leaf,) = leaves(states[0])
    theirs = (torch.optim.AdamW if decoupled else torch.optim.Adam)(
        [leaf], RATE, BETAS, EPSILON, DECAY, amsgrad, maximize=maximize
    )
    settings = RATE, *BETAS, DECAY, EPSILON, amsgrad, maximize, decoupled
    counter, half = single(0), blank(states[0], torch.float16)
    for step in range(1, 5):
        gradient = randn(5, 37, dtype=torch.float16)
        if in_place:
            miopen.FusedAdam(HANDLE, *pairs(states[0], gradient, *states[1:], None), step, *settings, *[None] * 4)
        else:
            new = [blank(state) for state in states]
            moments = [each for both in zip(states[1:], new[1:], strict=True) for each in both]
            tensors = states[0], new[0], half, 8 * gradient, *moments, counter, counter
            miopen.FusedAdamWithOutput(
                HANDLE, *pairs(*tensors), 99, *settings, *pairs(single(8), single(0, torch.int8))
            )
            states = new
            assert counter == step
            assert torch.equal(half, states[0].half())
        leaf.grad = gradient.double()
        theirs.step()
        assert_close(states[0], leaf)
        assert_close(states[2], theirs.state[leaf]["exp_avg_sq"])


def test_an_infinite_gradient_skips_the_step():
    old, new = [randn(7) for _ in range(3)], [randn(7) for _ in range(3)]
    counters = single(4), single(0)
    tensors = old[0], new[0], None, randn(7), old[1], new[1], old[2], new[2], *counters
    settings = 0, RATE, *BETAS, DECAY, EPSILON, -1.0, True
    with refused("gradScale: it is 0", *new):
        miopen.TransformersAdamWWithOutput(HANDLE, *pairs(*tensors), *settings, *pairs(single(0), None))
    miopen.TransformersAdamWWithOutput(HANDLE, *pairs(*tensors), *settings, *pairs(None, single(1, torch.int8)))
    assert all(map(torch.equal, old, new))
    assert counters[1] == 4


@each_float
@pytest.mark.parametrize(("correct_bias", "step_size"), [(False, None), (True, None), (True, 0.5), (True, -1.0)])
def test_transformers_adamw(dtype, correct_bias, step_size):
    p, g, m, v = randn(99, dtype=dtype), randn(99, dtype=dtype), randn(99, dtype=dtype), 1 + torch.rand(99).to(dtype)
    mean = BETAS[0] * m.double() + (1 - BETAS[0]) * g.double()
    square = BETAS[1] * v.double() + (1 - BETAS[1]) * g.double() ** 2
    usual = RATE * (1 - BETAS[1] ** 3) ** 0.5 / (1 - BETAS[0] ** 3) if correct_bias else RATE
    expected = (p - (0.5 if step_size == 0.5 else usual) * mean / (square.sqrt() + EPSILON)) * (1 - RATE * DECAY)
    settings = 3, RATE, *BETAS, DECAY, EPSILON
    if step_size is None:
        miopen.TransformersAdamW(HANDLE, *pairs(p, g, m, v, None), *settings, correct_bias, *[None] * 4)
    else:
        miopen.TransformersAdamWWithOutput(
            HANDLE, *pairs(p, p, None, g, m, m, v, v, None, None), *settings, step_size, correct_bias, *[None] * 4
        )
    for found, wanted in [(p, expected), (m, mean), (v, square)]:
        assert_close(found, wanted)
