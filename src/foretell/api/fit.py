"""`ft.fit`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from foretell.api.estimate import Estimate
from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.catalogue import fit_log, method_named, split_options
from foretell.methods.method import Settings
from foretell.reading.options import refuse_for_episodes


def fit(
    source: Any,
    method: str = "auto",
    *,
    discount: float = 1.0,
    level: float = 0.95,
    intervals: bool = True,
    client: Any = None,
    **options: Any,
) -> Estimate:
    """Estimate the value of each state of a log.

    Args:
        source: A path, a glob or a list of them; a pandas, Polars, Arrow or Dask frame; or `Episodes`.
        method: `auto`, `ce`, `mc`, `mc-first`, or one of the TD family.
        discount: What a reward one step later is worth now, from 0 to 1.
        level: The confidence level of the intervals.
        intervals: False skips the error bars and leaves their columns null.
        client: A Dask client, or its scheduler's address, to read and sum the log on a cluster.
        **options: Those of `ft.read`, such as `episode=` and `reaches=`, and the method's, such as `alpha=`.
    """
    tuning, reading = split_options(options)
    settings = Settings.checked(discount, level if intervals else None, tuning)
    row = method_named(method)
    clustered = client is not None or type(source).__module__.startswith("dask")
    if clustered and row.ordered:
        raise InputError(
            f"Method {row.name} depends on the order of the episodes, so it cannot be split over a cluster. "
            "Run it on one machine, where it streams, or use auto, ce or mc."
        )
    with _opened(source, client, clustered, reading) as log:
        values = fit_log(log, row.name, settings)
        return Estimate(values, log.origin, row.name if values.model is None else "lstd", settings, log)


def _opened(source: Any, client: Any, clustered: bool, reading: dict[str, Any]) -> AbstractContextManager[Log]:
    if isinstance(source, Episodes):
        refuse_for_episodes(reading)
        return nullcontext(source)
    if clustered:
        from foretell.cluster.log import cluster_log

        return cluster_log(source, client, **reading)
    from foretell.reading.streaming.opening import open_log

    return nullcontext(open_log(source, **reading))
