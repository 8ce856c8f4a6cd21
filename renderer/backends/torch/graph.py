"""Records a function's CUDA kernels once, so that a frame costs one launch."""

from collections.abc import Callable
from typing import TypeVar

import torch

Result = TypeVar("Result")
_WARM_UPS = 3  # cuDNN and cuBLAS allocate on their first calls, which a capture forbids


def as_graph(work: Callable[[], Result], device: torch.device) -> Callable[[], Result]:
    """`work` must read and write only tensors that last. Each replay overwrites the result of the one before."""
    if device.type != "cuda":
        return work
    with torch.cuda.device(device):
        aside, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        aside.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(aside):
            for _ in range(_WARM_UPS):
                work()
        torch.cuda.current_stream().wait_stream(aside)
        with torch.cuda.graph(graph, stream=aside, capture_error_mode="thread_local"):  # another may be dreaming
            result = work()

    def replay() -> Result:
        graph.replay()
        return result

    return replay
