"""Times trained models after tenon.torch.optimize, beside eager PyTorch. See bench/cases/pytorch.txt."""

import argparse
import copy
import math
import os
import sys
from collections.abc import Callable
from functools import cache, partial

import method
import tenon.torch
import timm
import torch
import transformers
from getitem import turn
from torch import Tensor, nn

Step = Callable[[], Tensor]
TOLERANCE = 1e-4  # Of the largest result.
MODELS: dict[str, Callable[[], nn.Module]] = {
    "resnet18": lambda: timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True),
    "minilm": lambda: transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"),
    "distilgpt2": lambda: transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"),
}


@cache
def trained(name: str) -> nn.Module:
    return MODELS[name]()


def result(model: nn.Module, x: Tensor) -> Tensor:
    return model(x) if x.is_floating_point() else model(x)[0]


def inference(model: nn.Module, x: Tensor) -> Step:
    model.eval()

    def step() -> Tensor:
        with torch.inference_mode():
            return result(model, x)

    return step


def training(model: nn.Module, x: Tensor) -> Step:
    """Each row of the result stands for the scores of as many classes."""
    optimiser = torch.optim.SGD(model.train().parameters(), lr=1e-5)

    def step() -> Tensor:
        optimiser.zero_grad()
        scores = result(model, x).flatten(0, -2)
        nn.functional.cross_entropy(scores, torch.arange(len(scores)) % 100).backward()
        optimiser.step()
        return scores.detach()

    return step


def both_passes(model: nn.Module, x: Tensor) -> Step:
    x, dy = x.requires_grad_(), x.detach().flip(0)
    return lambda: torch.autograd.grad(model(x), (x, model.weight), dy)[0]


def load(case: str) -> dict[str, Step]:
    _, work, name, sizes, *channels_last = case.split()
    shape = [int(size) for size in sizes.split("x")]
    torch.manual_seed(0)
    x = torch.randint(1000, 20000, shape) if name in ("minilm", "distilgpt2") else torch.randn(shape)
    if name in MODELS:
        model, make_step = copy.deepcopy(trained(name)), training if work == "train" else inference
    else:
        model, make_step = nn.PReLU(shape[1] if name == "prelu" else 1), both_passes if work == "train" else inference
    if channels_last:
        model, x = (item.to(memory_format=torch.channels_last) for item in (model, x))
    ours = copy.deepcopy(model)
    tenon.torch.optimize(ours)
    if work == "frozen":
        tenon.torch.freeze(ours)
    return {"PyTorch": make_step(model, x), "Tenon": make_step(ours, x)}


def first_result(step: Step) -> Tensor:
    torch.manual_seed(0)  # For dropout.
    return step()


def time_case(case: str, options: argparse.Namespace) -> float:
    """Prints the case's row, and returns its ratio."""
    steps = load(case)
    wanted, found = map(first_result, steps.values())
    if not (found - wanted).abs().max() <= TOLERANCE * wanted.abs().max():
        sys.exit(f"{case}: Tenon's result differs from PyTorch's")
    del wanted, found
    turns = {name: partial(turn, step, options.seconds) for name, step in steps.items()}
    times = method.take_turns(turns, options.rounds)
    ratio: float = times["PyTorch"] / times["Tenon"]
    method.print_row(case, [*(f"{time * 1e3:.2f}" for time in times.values()), f"{ratio:.2f}"])
    return ratio


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("list", metavar="LIST")
    parser.set_defaults(seconds=0.2, rounds=3)
    options = parser.parse_args()
    os.environ |= method.isa_settings(options.isa)
    transformers.logging.disable_progress_bar()
    cases = method.read_cases(options.list, options.only)
    for threads in options.threads:
        torch.set_num_threads(threads)
        print(f"\n{options.list}, {threads} thread(s), run in ms")
        method.print_row("", [f"PyTorch {torch.__version__.rsplit('.', 1)[0]}", "Tenon", "ratio"])
        ratios = [time_case(case, options) for case in method.progress(cases)]
        print(f"{options.list}: {method.summary(ratios, math.inf)}")
        method.record(options.list, threads, ratios, options, math.inf)


if __name__ == "__main__":
    main()
