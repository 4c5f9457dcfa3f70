from hypothesis import given
from hypothesis import strategies as st

from jobs.services.fan_out import advance_fan_out


@given(shard_count=st.integers(0, 40), max_queued_count=st.integers(1, 8), rng=st.randoms(use_true_random=False))
def test_each_shard_is_enqueued_once_and_the_merge_follows_the_last(shard_count, max_queued_count, rng):
    enqueued_shards = []
    finished_shards = []
    finished_counts_at_merge = []
    while True:
        advance_fan_out(
            unqueued_shards=range(len(enqueued_shards), shard_count),
            queued_count=len(enqueued_shards) - len(finished_shards),
            enqueue_shard=enqueued_shards.append,
            enqueue_merge=lambda: finished_counts_at_merge.append(len(finished_shards)),
            max_queued_count=max_queued_count,
        )
        queued_shards = [shard for shard in enqueued_shards if shard not in finished_shards]
        assert len(queued_shards) <= max_queued_count
        if not queued_shards:
            break
        finished_shards.append(rng.choice(queued_shards))
    assert enqueued_shards == list(range(shard_count))
    assert finished_counts_at_merge == [shard_count]
