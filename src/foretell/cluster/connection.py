"""Reach a Dask scheduler, or say why not."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from typing import Any

from foretell.errors import ForetellError, InputError, import_extra
from foretell.wording import quoted

PATIENCE = 10
"""Seconds to wait for a scheduler, and then for its first worker."""


def current_client() -> Any:
    """The client that Dask would use, if one is open."""
    try:
        return import_extra("distributed", "cluster").default_client()
    except ValueError:
        return None


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """The caller's client, which stays open; or for an address, a client of our own."""
    distributed = import_extra("distributed", "cluster")
    if not isinstance(scheduler, str | distributed.Client):
        raise InputError(f"client must be a Dask client or a scheduler's address, not {type(scheduler).__name__}.")
    with _connect(distributed, scheduler) if isinstance(scheduler, str) else nullcontext(scheduler) as client:
        if client.status != "running":
            raise InputError("The Dask client is closed. Keep it open for as long as the log is in use.")
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            address = client.scheduler.address
            raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}") from error
        try:
            yield client
        except (distributed.KilledWorker, CancelledError) as error:
            raise ForetellError(
                f"The cluster gave up: {quoted(error, 300)}. Check that the scheduler is still running, that the "
                "workers have enough memory, and that the same version of foretell is installed on each."
            ) from error


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {quoted(address)}: {quoted(error, 200)}. Start one with "
            "dask scheduler, and give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
