import pytest
import torch
from miopen import OUT, Failure, miopen

XORWOW = miopen.MIOPEN_RNG_PSEUDO_XORWOW


@pytest.fixture
def descriptor():
    created = miopen.CreateDropoutDescriptor(OUT)
    yield created
    miopen.DestroyDropoutDescriptor(created)


def seed_states(descriptor, probability, seed=7, use_mask=False):
    states = torch.zeros(miopen.DropoutGetStatesSize(miopen.handle, OUT), dtype=torch.uint8)
    miopen.SetDropoutDescriptor(
        descriptor, miopen.handle, probability, states, len(states), seed, use_mask, False, XORWOW
    )
    return states


def apply(function, descriptor, x, mask=None):
    y = torch.full_like(x, torch.nan)
    function(miopen.handle, descriptor, x, x, x, y, y, mask, 0 if mask is None else mask.numel())
    return y


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("probability", [0.0, 0.3, 1.0])
def test_matches_pytorch_on_its_own_mask(descriptor, dtype, layout, probability):
    x, dy = (torch.randn(4, 19, 23, 29).to(dtype).contiguous(memory_format=layout) for _ in range(2))
    _states = seed_states(descriptor, probability)
    mask = torch.full((miopen.DropoutGetReserveSpaceSize(x, OUT),), 9, dtype=torch.uint8).view(x.shape)
    y = apply(miopen.DropoutForward, descriptor, x, mask)
    assert mask.max() <= 1
    assert mask.float().mean() == pytest.approx(1 - probability, abs=0.01)

    def expected(values):
        scale = 1 / (1 - probability) if probability < 1 else 0
        return torch.ops.aten.native_dropout_backward(values.float(), mask.bool(), scale).to(dtype)

    torch.testing.assert_close(y, expected(x))
    torch.testing.assert_close(apply(miopen.DropoutBackward, descriptor, dy, mask), expected(dy))
    torch.testing.assert_close(apply(miopen.DropoutBackward, descriptor, dy), expected(dy))


def test_the_mask_follows_the_states_alone(descriptor):
    x = torch.ones(40, 25)
    states = seed_states(descriptor, 0.5)
    first = apply(miopen.DropoutForward, descriptor, x)
    assert torch.equal(apply(miopen.DropoutForward, descriptor, x.T.contiguous().T), first)
    _others = seed_states(descriptor, 0.5, seed=8)
    assert not torch.equal(apply(miopen.DropoutForward, descriptor, x), first)

    copied = states.clone()
    miopen.RestoreDropoutDescriptor(descriptor, miopen.handle, 0.5, copied, len(copied), 99, False, True, XORWOW)
    assert torch.equal(apply(miopen.DropoutForward, descriptor, x), first)
    assert torch.equal(copied, states)
    settings = miopen.GetDropoutDescriptor(descriptor, miopen.handle, *[OUT] * 6)
    assert settings == (0.5, copied.data_ptr(), 99, False, True, XORWOW)


def test_reads_a_given_mask(descriptor):
    x = torch.randn(9, 31)
    mask = torch.randint(2, x.shape, dtype=torch.uint8)
    miopen.SetDropoutDescriptor(descriptor, miopen.handle, 0.75, None, 0, 0, True, False, XORWOW)
    assert torch.equal(apply(miopen.DropoutForward, descriptor, x, mask), 4 * x * mask)
    with pytest.raises(Failure, match=r"BadParm.*reserveSpace: it is null"):
        apply(miopen.DropoutForward, descriptor, x)


@pytest.mark.parametrize("function", ["SetDropoutDescriptor", "RestoreDropoutDescriptor"])
@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        (0, None, "dropoutDesc"),
        (1, None, "handle"),
        (2, 1.5, "from 0 to 1"),
        (3, None, "states"),
        (4, 7, "at least 8"),
        (8, 1, "rng_mode"),
    ],
)
def test_refuses_bad_settings(descriptor, function, place, value, reason):
    states = torch.zeros(8, dtype=torch.uint8)
    arguments = [descriptor, miopen.handle, 0.5, states, 8, 7, False, False, XORWOW]
    arguments[place] = value
    with pytest.raises(Failure, match=f"BadParm.*{reason}"):
        getattr(miopen, function)(*arguments)
    assert not states.any()
    assert miopen.GetDropoutDescriptor(descriptor, miopen.handle, OUT, *[None] * 5) == 0


@pytest.mark.parametrize("function", ["DropoutForward", "DropoutBackward"])
@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        (0, None, "handle"),
        (1, None, "dropoutDesc"),
        (2, torch.empty(6), "noise_shape"),
        (2, torch.empty(2, 1), "noise_shape"),
        (3, torch.empty(1, 1, 1, 1, 2, 3), "at most 5 axes"),
        (4, None, "null"),
        (5, torch.empty(2, 2), "shapes must match"),
        (5, torch.empty(2, 3, dtype=torch.float16), "f16"),
        (8, 5, "at least 6"),
    ],
)
def test_refuses_bad_tensors_and_writes_nothing(descriptor, function, place, value, reason):
    x, y, mask = torch.ones(2, 3), torch.full((2, 3), 9.0), torch.full((6,), 9, dtype=torch.uint8)
    _states = seed_states(descriptor, 0.5)
    arguments = [miopen.handle, descriptor, x, x, x, y, y, mask, 6]
    arguments[place] = value
    with pytest.raises(Failure, match=f"BadParm.*{reason}"):
        getattr(miopen, function)(*arguments)
    assert (y == 9).all()
    assert (mask == 9).all()
