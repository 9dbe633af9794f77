"""Trained models from huggingface.co give PyTorch's outputs, and fine-tune along the same curve."""

import runpy
from pathlib import Path

import pytest
import tenon.torch
import timm
import torch
import transformers
from torch.nn import functional
from twins import assert_near, optimized

TEXTS = ["The joiner cut a tenon on the end of each rail.", "Rain is expected in the hills by the evening."]
STEPS = 4


def tokens(name):
    ids = transformers.AutoTokenizer.from_pretrained(name)(TEXTS).input_ids
    return torch.tensor([row[: min(map(len, ids))] for row in ids])


def resnet():
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True)
    x = functional.interpolate(torch.randn(4, 3, 12, 12), (96, 96), mode="bilinear")
    return model, lambda model: model(x), lambda scores: functional.cross_entropy(scores, torch.arange(4))


def minilm():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, ids = transformers.AutoModel.from_pretrained(name), tokens(name)
    return model, lambda model: model(ids)[0], lambda words: 1 - functional.cosine_similarity(*words.mean(1), dim=0)


def gpt2():
    name = "distilbert/distilgpt2"
    model, ids = transformers.AutoModelForCausalLM.from_pretrained(name), tokens(name)
    return model, lambda model: model(ids)[0], lambda scores: functional.cross_entropy(scores[:, :-1].mT, ids[:, 1:])


@pytest.fixture(scope="module", params=[resnet, minilm, gpt2])
def task(request):
    """A model, how to run it, and the loss of its result."""
    torch.manual_seed(0)
    return request.param()


def test_outputs(task):
    model, run, _ = task
    wanted = run(model.eval())
    assert not tenon.torch.optimize(model).left  # Not a copy, whose weights would no longer be mapped from the file.
    with torch.inference_mode():
        assert_near(run(model), wanted)
        tenon.torch.freeze(model)
        assert_near(run(model), wanted)
    tenon.torch.restore(model)


def test_fine_tuning(task):
    def curve(model):
        torch.manual_seed(0)  # Both drop out the same elements.
        model.train()
        # With the statistics of so small a batch, PyTorch's own curves in f32 and f64 part within three steps.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.eval()
        optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)
        for _ in range(STEPS):
            optimiser.zero_grad()
            value = loss(run(model))
            value.backward()
            optimiser.step()
            yield value.item()

    model, run, loss = task
    found, wanted = list(curve(optimized(model))), list(curve(model))
    assert found == pytest.approx(wanted, rel=5e-4)
    assert wanted[-1] < 0.97 * wanted[0]


def test_example(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/sentence_search.py"))
    report, nearest, *_ = capsys.readouterr().out.splitlines()
    assert report.startswith("On Tenon: 37 Linear") and "mortise" in nearest
