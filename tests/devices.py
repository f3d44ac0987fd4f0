"""Tests marked `gpu` are left out of every run but that of `make test-gpu`."""

import pytest


def pytest_addoption(parser):
    about = "Run the tests that need a GPU, and only those. With cpu, try their code without one."
    parser.addoption("--device", choices=["gpu", "cpu"], help=about)


def pytest_sessionstart(session):
    if session.config.getoption("device") == "gpu":
        import torch

        if not torch.cuda.is_available():
            raise pytest.UsageError(
                f"PyTorch {torch.__version__} finds no CUDA GPU, so nothing was tested. "
                "Use a machine with one, and a CUDA build of PyTorch."
            )


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        return bool(item.get_closest_marker("gpu")) == bool(config.getoption("device"))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture
def gpu(pytestconfig):
    return pytestconfig.getoption("device")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def accelerator(request, gpu):
    return gpu if request.param == "gpu" else "cpu"
