"""Schedules work that is split into shards: one job for each shard, then one that merges their results."""

from collections.abc import Callable, Iterable
from itertools import islice

# Shards join the queue a few at a time, so that other users' jobs never wait behind all of them.
DEFAULT_MAX_QUEUED_SHARDS = 32


def advance_fan_out[Shard](
    *,
    unqueued_shards: Iterable[Shard],
    queued_count: int,
    enqueue_shard: Callable[[Shard], object],
    enqueue_merge: Callable[[], object],
    max_queued_count: int = DEFAULT_MAX_QUEUED_SHARDS,
) -> None:
    """Enqueue `unqueued_shards` up to `max_queued_count`, or the merge if every shard has finished.

    `queued_count` is the number of unfinished shards that have a job. Call this in the transaction that records the
    split or a shard's result, with the parent row locked, so that exactly one caller enqueues the merge.
    """
    next_shards = list(islice(unqueued_shards, max(max_queued_count - queued_count, 0)))
    for shard in next_shards:
        enqueue_shard(shard)
    if not next_shards and queued_count == 0:
        enqueue_merge()
