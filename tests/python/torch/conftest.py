import hypothesis
import pytest
import torch

hypothesis.settings.register_profile(
    "torch",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("torch")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
