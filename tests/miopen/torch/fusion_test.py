"""Fusion plans and Find 2.0. A chain of layers runs through both."""

import ctypes

import pytest
import torch
from helpers import assert_close, blank, each_float, each_layout, leaves, pairs, randn, refused
from layers import ACTIVATIONS, activation, convolution, mode_of
from miopen import OUT, Descriptor, miopen
from torch.nn import functional

HANDLE = miopen.handle
CHANNELS, EPSILON = 6, 1e-3
CHAINS = [
    "conv bias RELU", "conv", "conv bias infer LEAKYRELU", "conv TANH bias bias", "infer ELU", "train CLIPPEDRELU",
    "bias POWER infer", "conv train RELU conv bias", "conv" + " TANH" * 20,
]  # fmt: skip


def channels():
    return randn(1, CHANNELS, 1, 1)


def identify(name):
    return getattr(miopen, f"miopen{'Scalar' if name.endswith(('Epsilon', 'Factor')) else 'Tensor'}{name}")


class Layer:
    """`function` is the layer in PyTorch. `tensors` has its parameters by their names in Find 2.0."""

    def __init__(self, name, dtype, layout):
        self.name, self.tensors = name, {}
        if name == "conv":
            self.kind, (self.descriptor, function) = "Convolution", convolution(padding=1)
            w = self.tensors["ConvolutionW"] = randn(CHANNELS, CHANNELS, 3, 3, dtype=dtype, layout=layout).div_(8)
            self.function = lambda x: function(x, w.double())
        elif name == "bias":
            self.kind, self.tensors["Bias"] = "Bias", channels().to(dtype)
            self.function = lambda x: x + self.tensors["Bias"]
        elif name in ACTIVATIONS:
            self.kind, (self.descriptor, self.function) = "Activation", activation(name)
        else:
            self.kind, role = "Batchnorm", "Running" if name == "train" else "Estimated"
            values = {
                "Scale": channels(),
                "Bias": channels(),
                f"{role}Mean": channels(),
                f"{role}Variance": 1 + channels().abs(),
            }
            self.tensors = {f"Batchnorm{key}": value for key, value in values.items()}
            scale, bias, *self.statistics = (value.double().flatten() for value in values.values())
            self.function = lambda x: functional.batch_norm(
                x, *self.statistics, scale, bias, name == "train", 0.25, EPSILON
            )

    def join(self, plan, arguments):
        tensors, start = list(self.tensors.values()), (1.0, 0.0)
        if self.name == "conv":
            miopen.SetOpArgsConvForward(
                arguments, miopen.CreateOpConvForward(plan, OUT, self.descriptor, *tensors), *start, *tensors
            )
        elif self.name == "bias":
            miopen.SetOpArgsBiasForward(arguments, miopen.CreateOpBiasForward(plan, OUT, *tensors), *start, *tensors)
        elif self.name == "infer":
            op = miopen.CreateOpBatchNormInference(plan, OUT, miopen.miopenBNSpatial, tensors[0])
            miopen.SetOpArgsBatchNormInference(arguments, op, *start, *tensors, EPSILON)
        elif self.name == "train":
            op = miopen.CreateOpBatchNormForward(plan, OUT, miopen.miopenBNSpatial, True)
            miopen.SetOpArgsBatchNormForward(
                arguments, op, *start, *tensors[:2], None, None, *tensors[2:], 0.25, EPSILON
            )
        else:
            op = miopen.CreateOpActivationForward(plan, OUT, mode_of(self.name))
            miopen.SetOpArgsActivForward(arguments, op, *start, *ACTIVATIONS[self.name][0])

    def problem(self):
        if self.kind == "Batchnorm":
            problem = miopen.CreateBatchnormProblem(OUT, miopen.miopenBNSpatial, True, 0 if self.name == "train" else 4)
        elif self.kind == "Bias":
            problem = miopen.CreateBiasProblem(OUT, 0)
        else:
            problem = (miopen.CreateConvProblem if self.name == "conv" else miopen.CreateActivationProblem)(
                OUT, self.descriptor, 0
            )
        return described(problem, self.tensors)


def chain(names, dtype=torch.float32, layout="first"):
    """The layers, x, y and what PyTorch gives."""
    layers = [Layer(name, dtype, layout) for name in names.split()]
    x = randn(3, CHANNELS, 5, 7, dtype=dtype, layout=layout)
    expected = x.double()
    for layer in layers:
        expected = layer.function(expected)
    return layers, x, blank(x, layout=layout), expected


def assert_results(layers, y, expected):
    assert_close(y, expected, slack=2)
    for layer in layers:
        if layer.name == "train":
            assert_close(layer.tensors["BatchnormRunningVariance"].flatten().to(y.dtype), layer.statistics[1])


@each_float
@each_layout
@pytest.mark.parametrize("names", CHAINS)
def test_a_plan_runs_any_chain(dtype, layout, names):
    layers, x, y, expected = chain(names, dtype, layout)
    plan, arguments = miopen.CreateFusionPlan(OUT, miopen.miopenVerticalFusion, x), miopen.CreateOperatorArgs(OUT)
    for layer in layers:
        layer.join(plan, arguments)
    miopen.CompileFusionPlan(HANDLE, plan)
    assert miopen.FusionPlanGetWorkSpaceSize(HANDLE, plan, OUT, 1) == 0
    miopen.ExecuteFusionPlan_v2(HANDLE, plan, *pairs(x, y), arguments, None, 0)
    assert_results(layers, y, expected)
    miopen.DestroyOperatorArgs(arguments)
    miopen.DestroyFusionPlan(plan)


def test_plan_refusals():
    layers, x, y, expected = chain("conv bias")
    plan, arguments = miopen.CreateFusionPlan(OUT, 0, x), miopen.CreateOperatorArgs(OUT)
    with refused("no operators", status="UnsupportedOp"):
        miopen.CompileFusionPlan(HANDLE, plan)
    for layer in layers:
        layer.join(plan, arguments)
    with refused("not been compiled", y):
        miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(x, y), arguments)
    miopen.CompileFusionPlan(HANDLE, plan)
    cases = [
        (x[1:], y, arguments, "the plan's input"),
        (x, y[1:], arguments, "the operators give"),
        (x, y, miopen.CreateOperatorArgs(OUT), "not been set"),
    ]
    for given, output, values, reason in cases:
        with refused(reason, y):
            miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(given, output), values)
    with refused("the plan has 2 operators"):
        miopen.FusionPlanGetOp(plan, 2, OUT)
    with refused("another kind"):
        miopen.SetOpArgsConvForward(arguments, miopen.FusionPlanGetOp(plan, 1, OUT), 1.0, 0.0, x)
    miopen.FusionPlanConvolutionSetAlgo(plan, miopen.FusionPlanConvolutionGetAlgo(plan, 1, OUT, OUT)[1])
    miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(x, y), arguments)
    assert_close(y, expected)


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize("through", ["plan", "problem"])
def test_the_gradient_of_a_batch_norm_and_its_activation(name, through):
    x, dy, scale, bias = randn(3, CHANNELS, 5, 7), randn(3, CHANNELS, 5, 7), channels(), channels()
    descriptor, function = activation(name)
    inputs = leaves(x, scale, bias)
    variance, mean = torch.var_mean(inputs[0], (0, 2, 3), correction=0, keepdim=True)
    inverse = (variance + EPSILON).rsqrt()
    y = function((inputs[0] - mean) * inverse * inputs[1] + inputs[2])
    dx, dscale, dbias = blank(x), blank(scale), blank(scale)
    tensors = x, scale, bias, dscale, dbias, mean.float(), inverse.float()
    if through == "plan":
        plan, arguments = miopen.CreateFusionPlan(OUT, 0, dy), miopen.CreateOperatorArgs(OUT)
        miopen.SetOpArgsBatchNormBackward(arguments, miopen.CreateOpBatchNormBackward(plan, OUT, 1), 1.0, 0.0, *tensors)
        op = miopen.CreateOpActivationBackward(plan, OUT, mode_of(name))
        miopen.SetOpArgsActivBackward(arguments, op, 1.0, 0.0, None, None, *ACTIVATIONS[name][0])
        miopen.CompileFusionPlan(HANDLE, plan)
        miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(dy, dx), arguments)
    else:
        keys = "X Scale Bias ScaleDiff BiasDiff SavedMean SavedVariance DY".split()
        named = {f"Batchnorm{key}": tensor for key, tensor in zip(keys, (*tensors, dy), strict=True)}
        problem = described(miopen.CreateBatchnormProblem(OUT, 1, False, 1), named)
        miopen.FuseProblems(problem, miopen.CreateActivationProblem(OUT, descriptor, 1))
        run(*solutions(problem), named | {"ActivationDX": dx})
    for found, wanted in zip((dx, dscale, dbias), torch.autograd.grad(y, inputs, dy.double()), strict=True):
        assert_close(found, wanted)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_the_gradient_of_an_activation_alone_comes_from_its_output(name):
    (leaf,), dy = leaves(randn(2, 99)), randn(2, 99)
    y, dx = ACTIVATIONS[name][1](leaf), blank(dy)
    plan, arguments, saved = miopen.CreateFusionPlan(OUT, 0, dy), miopen.CreateOperatorArgs(OUT), y.float()
    op = miopen.CreateOpActivationBackward(plan, OUT, mode_of(name))
    miopen.SetOpArgsActivBackward(arguments, op, 1.0, 0.0, saved, None, *ACTIVATIONS[name][0])
    if name == "ABS":
        with refused("does not tell its slope", status="UnsupportedOp"):
            miopen.CompileFusionPlan(HANDLE, plan)
        return
    miopen.CompileFusionPlan(HANDLE, plan)
    miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(dy, dx), arguments)
    assert_close(dx, *torch.autograd.grad(y, leaf, dy.double()))


@pytest.mark.parametrize("name", ["LEAKYRELU", "ELU"])
def test_a_slope_that_the_output_hides_is_refused_before_any_stage_runs(name):
    (norm,), x, y, _ = chain("train")
    plan, arguments = miopen.CreateFusionPlan(OUT, 0, x), miopen.CreateOperatorArgs(OUT)
    norm.join(plan, arguments)
    op = miopen.CreateOpActivationBackward(plan, OUT, mode_of(name))
    miopen.SetOpArgsActivBackward(arguments, op, 1.0, 0.0, x, None, -0.5, 0.0, 0.0)
    miopen.CompileFusionPlan(HANDLE, plan)
    with refused("does not tell the slope", y, *norm.tensors.values()):
        miopen.ExecuteFusionPlan(HANDLE, plan, *pairs(x, y), arguments)


@each_float
@pytest.mark.parametrize(("alpha1", "alpha2"), [(None, None), (0.5, 2.0), (1.0, 0.0)])
@pytest.mark.parametrize("in_place", [False, True])
def test_convolution_bias_activation(dtype, alpha1, alpha2, in_place):
    (layer,), x, y, product = chain("conv", dtype, "last")
    z, bias = randn(*y.shape, dtype=dtype), channels().to(dtype)
    expected = ((alpha1 or 1) * product + (1 if alpha2 is None else alpha2) * z + bias).relu()
    y = z if in_place else y
    miopen.ConvolutionBiasActivationForward(
        HANDLE,
        alpha1,
        *pairs(x, *layer.tensors.values()),
        layer.descriptor,
        0,
        None,
        0,
        alpha2,
        *pairs(z, bias),
        activation("RELU")[0],
        y,
        y,
    )
    assert_close(y, expected)


class Record(ctypes.Structure):
    _fields_ = [("id", ctypes.c_uint), ("descriptor", ctypes.POINTER(ctypes.c_void_p)), ("buffer", ctypes.c_void_p)]


def described(problem, tensors):
    for name, tensor in tensors.items():
        miopen.SetProblemTensorDescriptor(problem, identify(name), tensor)
    return problem


def solutions(problem):
    """Each has outlived its problem, and has been saved and loaded."""
    found, loaded = (ctypes.c_void_p * 4)(), []
    count = miopen.FindSolutions(HANDLE, problem, None, found, OUT, len(found))
    miopen.DestroyProblem(problem)
    for solution in found[:count]:
        miopen.SaveSolution(solution, blob := ctypes.create_string_buffer(miopen.GetSolutionSize(solution, OUT)))
        loaded.append(miopen.LoadSolution(OUT, blob, len(blob)))
        assert miopen.GetSolutionSolverId(loaded[-1], OUT) == miopen.GetSolutionSolverId(solution, OUT)
        assert miopen.GetSolutionWorkspaceSize(solution, OUT) == 0 < miopen.GetSolutionTime(solution, OUT)
        miopen.DestroySolution(solution)
    assert loaded
    return loaded


def run(solution, tensors, with_descriptors=False):
    descriptors = [Descriptor(tensor) for tensor in tensors.values()]
    records = [
        Record(
            identify(name), ctypes.pointer(descriptor._as_parameter_) if with_descriptors else None, tensor.data_ptr()
        )
        for (name, tensor), descriptor in zip(tensors.items(), descriptors, strict=True)
    ]
    miopen.RunSolution(HANDLE, solution, len(records), (Record * len(records))(*records), None, 0)


def fused(layers, x):
    problem = described(layers[0].problem(), {f"{layers[0].kind}X": x})
    for layer in layers[1:]:
        miopen.FuseProblems(problem, layer.problem())
    return problem


@each_float
@pytest.mark.parametrize("layout", ["first", "last"])
@pytest.mark.parametrize(
    "names", ["conv bias RELU", "conv bias infer LEAKYRELU", "infer ELU", "train TANH", "bias", "ABS", "ELU bias TANH"]
)
def test_fused_problems(dtype, layout, names):
    layers, x, y, expected = chain(names, dtype, layout)
    tensors = {f"{layers[0].kind}X": x, f"{layers[-1].kind}Y": y}
    tensors |= {name: tensor for layer in layers for name, tensor in layer.tensors.items()}
    scalars = {"BatchnormEpsilon": EPSILON, "BatchnormExpAvgFactor": 0.25}
    run(
        solutions(fused(layers, x))[0],
        tensors | {name: torch.tensor(value, dtype=torch.float64) for name, value in scalars.items()},
    )
    assert_results(layers, y, expected)


@pytest.mark.parametrize("names", ["conv RELU conv", "bias bias", "train infer"])
def test_a_problem_whose_operators_would_share_ids_is_refused(names):
    layers, x, _, _ = chain(names)
    with refused("by the same ids", status="UnsupportedOp"):
        solutions(fused(layers, x))


@pytest.mark.parametrize("options", [{"padding": 1}, {"stride": 2, "output_padding": 1}])
@pytest.mark.parametrize(("direction", "written"), [(0, "Y"), (1, "X"), (2, "W")])
def test_convolution_problems(options, direction, written):
    descriptor, function = convolution(**options)
    inputs = leaves(randn(2, 32, 20, 20), randn(32, 32, 3, 3))
    y = function(*inputs)
    dy = randn(*y.shape)
    expected = [y, *torch.autograd.grad(y, inputs, dy.double())][direction]
    tensors = {f"Convolution{name}": tensor.float() for name, tensor in zip("XWY", (*inputs, dy), strict=True)}
    for solution in solutions(described(miopen.CreateConvProblem(OUT, descriptor, direction), tensors)):
        for layout in ("first", "last"):
            output = tensors[f"Convolution{written}"] = blank(expected, torch.float32, layout)
            run(solution, tensors, with_descriptors=layout == "last")
            assert_close(output, expected)
        solver, name = miopen.GetSolutionSolverId(solution, OUT), ctypes.create_string_buffer(20)
        miopen.GetSolverName(solver, name, len(name))
        assert miopen.GetSolverIdByName(name, OUT) == solver
        assert miopen.GetSolverIdConvAlgorithm(solver, OUT) in (
            miopen.miopenConvolutionAlgoDirect,
            miopen.miopenConvolutionAlgoWinograd,
        )


def test_softmax_problems():
    descriptor = miopen.CreateSoftmaxDescriptor(OUT)
    miopen.SetSoftmaxDescriptor(descriptor, 1.0, 0.0, miopen.MIOPEN_SOFTMAX_LOG, miopen.MIOPEN_SOFTMAX_MODE_CHANNEL)
    x, dy = randn(2, 5, 3, 4), randn(2, 5, 3, 4)
    y, dx, (leaf,) = blank(x), blank(x), leaves(x)
    passes = {"SoftmaxX": x, "SoftmaxY": y}, {"SoftmaxY": y, "SoftmaxDY": dy, "SoftmaxDX": dx}
    for direction, tensors in enumerate(passes):
        run(*solutions(described(miopen.CreateSoftmaxProblem(OUT, descriptor, direction), tensors)), tensors)
    assert_close(y, leaf.log_softmax(1))
    assert_close(dx, *torch.autograd.grad(leaf.log_softmax(1), leaf, dy.double()))


def test_problem_refusals():
    (layer,), x, y, _ = chain("conv")
    with refused("no descriptor for the tensor of id 1", status="InvalidValue"):
        solutions(layer.problem())
    (solution,) = solutions(described(layer.problem(), {"ConvolutionX": x, "ConvolutionY": y}))
    with refused("none has the id 2", y, status="InvalidValue"):
        run(solution, {"ConvolutionX": x, "ConvolutionY": y})
    with refused("attention", status="NotImplemented"):
        solutions(miopen.CreateMhaProblem(OUT, miopen.CreateMhaDescriptor(OUT), 0))
    assert miopen.GetSolverIdByName(b"ConvUnheardOf", OUT) == 0
