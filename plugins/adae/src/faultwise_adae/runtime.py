"""Where and how PyTorch runs, and moving weights to and from plain arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from faultwise.arrays import Floats
from faultwise.signals.denoising import Singles, standardised
from faultwise_adae.networks import Network


def device(choice: str) -> torch.device:
    """Return the GPU if there is one and the user allows it."""
    return torch.device("cuda" if choice == "auto" and torch.cuda.is_available() else "cpu")


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Work from a seed in single precision, whatever the caller has set, and undo that after."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_default_dtype(dtype)


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Make the block's result depend on the seed alone.

    That takes one thread, since the order of a sum follows the number of threads.
    """
    # `cudnn.flags` would also read the TF32 switch, which fails once `fp32_precision` is set.
    cudnn = torch.backends.cudnn
    threads, settings = torch.get_num_threads(), (cudnn.deterministic, cudnn.benchmark)
    torch.set_num_threads(1)
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        with (
            isolated(seed),
            torch.inference_mode(False),
            torch.enable_grad(),
            threadpool_limits(1, "blas"),
        ):
            yield
    finally:
        torch.set_num_threads(threads)
        cudnn.deterministic, cudnn.benchmark = settings


def weights(network: Network) -> dict[str, Singles]:
    """Return the network's weights by name."""
    return {name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()}


def restore(network: Network, weights: Mapping[str, Singles]) -> None:
    """Give the network trained weights, ready for use."""
    network.load_state_dict(
        {name: torch.tensor(value, device="cpu") for name, value in weights.items()}
    )
    network.eval()


def apply(network: Network, windows: Floats) -> Floats:
    """Denoise windows in any unit."""
    standard, mean, scale = standardised(windows)
    with torch.inference_mode():
        cleaned: torch.Tensor = network(torch.from_numpy(standard).to(next(network.parameters())))
    restored: Floats = cleaned.cpu().numpy() * scale + mean
    return restored
