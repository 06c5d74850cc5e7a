"""The device, and the processes that `torchrun` may have started."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from sage_bench.errors import UserError
from sage_bench.training.config import TrainConfig

T = TypeVar("T")
R = TypeVar("R")


def processes() -> PartialState:
    state = PartialState(cpu=not torch.cuda.is_available())
    launched = int(os.environ.get("WORLD_SIZE", 1))
    if state.num_processes != launched:
        raise UserError(f"{launched} processes were launched, but {state.num_processes} work together.")
    return state


def check_one_gpu_each() -> None:
    """TRL's trainers refuse several GPUs in one process, but only once the model has loaded."""
    if processes().num_processes == 1 and (count := torch.cuda.device_count()) > 1:
        raise UserError(
            f"{count} GPUs are visible to one process. Choose one with CUDA_VISIBLE_DEVICES=0, "
            "or run `sage-bench train` under torchrun."
        )


def uses_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def micro_batches(config: TrainConfig) -> tuple[int, int]:
    """The size and number of each process's passes in a step, so that a step is the same on any hardware."""
    count = processes().num_processes
    if config.batch_size % count:
        raise UserError(f"batch_size={config.batch_size} cannot be shared equally by {count} processes.")
    share = config.batch_size // count
    size = max(n for n in range(1, (config.micro_batch_size or share) + 1) if share % n == 0)
    return size, share // size


def shared_map(work: Callable[[T], list[R]], batches: Sequence[T], label: str) -> list[R]:
    """Each process works on some of the batches, and all get every result, in order."""
    with processes().split_between_processes(list(batches)) as ours:
        return list(gather_object([result for batch in progress(ours, label) for result in work(batch)]))


def progress(values: Iterable[T] | None, label: str, **options: Any) -> Any:
    quiet = not processes().is_main_process
    return tqdm(values, label, disable=quiet, delay=1, mininterval=1, dynamic_ncols=True, **options)


def summed(values: torch.Tensor) -> torch.Tensor:
    """The sum over all processes, in place."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.all_reduce(values)
    return values
