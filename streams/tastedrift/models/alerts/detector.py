"""The drift alert: has this user's taste moved, and stayed moved?

Each event is a short vector. Events are gathered into blocks, the start of each recent block is
a possible change point, and the mean after it is compared with the mean before it, against how
much this user's blocks usually differ.
"""

import math

from numpy import float32

from tastedrift.models.alerts import counts
from tastedrift.models.alerts.embedding import add_items, embed_hashed, embed_topics, whole_number
from tastedrift.models.alerts.evidence import (
    LEAST_BEFORE,
    add_up,
    likeliest_start,
    noise_of,
    squared_shift,
    sum_since,
)
from tastedrift.models.alerts.state import (
    DIMENSIONS,
    FITTED_DIMENSIONS,
    MEAN_STEP,
    STARTS,
    SUM_STEP,
)
from tastedrift.models.fitted import Vectors
from tastedrift.models.kernel import Record, Rows, count_up_to, kernel
from tastedrift.records.times import SECOND

BLOCK = 8.0  # the weight that fills a block; an alert needs more than one
REST = 6 * 3_600 * SECOND  # the time that earns one event's weight

_BURST_WEIGHT = 2.0  # the most that one burst of events can weigh
_LEAST_WEIGHT = 0.01
# Chance alone moves a varied user this far. It matters where users never vary: the threshold
# fitted to them lies so low that a mere change of pace would pass it.
_LEAST_STRENGTH = 0.15
_FARTHEST = 1.3  # in the user's standard deviations, averaged over the dimensions
_NOISE_MEMORY = 1 - 1 / 64  # per block
_FIRST_BLOCKS = round(LEAST_BEFORE / BLOCK)  # no change can start in them, so they need no counts


@kernel
def watch_event(
    watch: Record,
    rules: Record,
    vectors: Vectors,
    nodes: Rows,
    user_hash: int,
    event: Record,
    event_topics: Rows,
    item_rows: Rows,
) -> None:
    """Take an event that has topics and is not late. It may leave an alert to be written."""
    # A user's own choices shaped the vectors of their items in the fitted log. Whatever they
    # choose after it would look like a change, so they start afresh there.
    outlives = watch.open.last_time <= rules.learned_until < event.time
    if (
        watch.open.space != rules.space
        or counts.is_full(watch.counts)
        or (outlives and _is_among(vectors.users, user_hash))
    ):
        restart(watch, rules)
    start, evidence = observe(
        watch, rules, vectors, nodes, event.time, event_topics, item_rows, rules.threshold
    )
    if watch.blocks.n >= _FIRST_BLOCKS:
        counts.count_event(watch.counts, event_topics)
    if evidence > rules.threshold:
        _raise_alert(watch, rules, event, start)


@kernel
def _raise_alert(watch: Record, rules: Record, event: Record, start: int) -> None:
    weight, raised = sum_since(watch, rules, start), watch.counts.raised
    strength = math.sqrt(squared_shift(watch, rules, weight) / noise_of(watch, rules))
    if strength < _LEAST_STRENGTH:
        return
    raised.start, raised.strength = start, strength
    raised.time, raised.replayed = event.time, event.replayed
    # What came after the change is the new normal, so one change gives one alert.
    watch.open.total_weight = weight
    for d in range(rules.dimensions):
        watch.closed.sums[d] = watch.after[d] - watch.open.sums[d] * SUM_STEP


@kernel
def observe(
    watch: Record,
    rules: Record,
    vectors: Vectors,
    nodes: Rows,
    time: int,
    event_topics: Rows,
    item_rows: Rows,
    floor: float,
) -> tuple[int, float]:
    """Add an event. Returns the likeliest start of a change, and its evidence or else `floor`."""
    block = watch.open
    rested = max(time - block.last_time, 0)
    block.last_time += rested
    if block.weight >= BLOCK:
        _close_block(watch, rules)
    weight, block.spent = burst_weight(block.spent, rested)
    if not weight:
        return 0, floor
    _sum_whole(watch, rules)
    if rules.fitted:
        embed_topics(watch, rules, vectors, nodes, event_topics)
        add_items(watch, rules, vectors, item_rows, weight)
        _pull_in(watch, rules)
    else:
        embed_hashed(watch, rules, nodes, event_topics)
        _learn_variety(watch, rules, weight)
    for d in range(rules.dimensions):
        block.sums[d] = whole_number(block.sums[d] + weight / SUM_STEP * watch.vector[d], 32_767)
    block.weight += weight
    block.total_weight += weight
    _sum_whole(watch, rules)
    return likeliest_start(watch, rules, floor)


@kernel
def burst_weight(spent: float, rested: int) -> tuple[float, float]:
    """An event's weight, and how much of a burst's allowance is spent after it.

    1 after a rest, then 1/2, 1/4 and so on: an evening cannot outweigh a habit.
    """
    left_over = max(0.0, spent - rested / REST)
    weight = 1 - left_over / _BURST_WEIGHT
    return (weight, left_over + weight) if weight >= _LEAST_WEIGHT else (0.0, left_over)


@kernel
def restart(watch: Record, rules: Record) -> None:
    block, closed, fitted = watch.open, watch.closed, watch.fitted
    block.space, block.last_time = rules.space, 0
    block.spent = block.total_weight = block.weight = block.event_scatter = block.event_weight = 0
    closed.scatter = closed.pairs = closed.aligned = closed.aligned_most = fitted.known_items = 0
    for d in range(DIMENSIONS):
        block.sums[d] = closed.sums[d] = 0
    for d in range(FITTED_DIMENSIONS):
        fitted.usual_item[d] = fitted.scatter[d] = 0
    watch.blocks.n = watch.blocks.open_start = 0
    counts.clear(watch.counts)


@kernel
def _is_among(hashes: Rows, wanted: int) -> bool:
    after = count_up_to(hashes, wanted)
    return bool(after and hashes[after - 1] == wanted)


@kernel
def _sum_whole(watch: Record, rules: Record) -> None:
    for d in range(rules.dimensions):
        watch.whole[d] = watch.closed.sums[d] + watch.open.sums[d] * SUM_STEP


@kernel
def _pull_in(watch: Record, rules: Record) -> None:
    """Limit an event's distance from the user's mean, or a few exotic ones would be proof."""
    per_event, squares = 1 / (watch.open.total_weight + 1), 0.0
    for d in range(rules.dimensions):
        squares += (watch.vector[d] - watch.whole[d] * per_event) ** 2
    distance = math.sqrt(squares / rules.dimensions / noise_of(watch, rules))
    if distance > _FARTHEST:
        for d in range(rules.dimensions):
            mean = watch.whole[d] * per_event
            watch.vector[d] = mean + (watch.vector[d] - mean) * (_FARTHEST / distance)


@kernel
def _learn_variety(watch: Record, rules: Record, weight: float) -> None:
    """Learn how far, and in how many directions, the user's events scatter.

    The squared cosine between two independent deviations is about one over that number.
    """
    block, recent = watch.open, watch.blocks.rows
    if not block.total_weight:
        return
    per_event = 1 / block.total_weight
    for d in range(rules.dimensions):  # apart from the next loop, or neither is vectorised
        watch.steps[d] = float32(recent[0].means[d]) - float32(recent[1].means[d])
    for d in range(rules.dimensions):
        deviation, step = watch.vector[d] - watch.whole[d] * per_event, watch.steps[d]
        watch.terms[d], watch.products[d] = deviation * deviation, deviation * step
        watch.steps[d] = step * step
    scatter, product = add_up(watch.terms[:]), add_up(watch.products[:])
    block.event_scatter += weight * scatter / DIMENSIONS / (1 + per_event)
    block.event_weight += weight
    if watch.blocks.n >= 2:
        watch.closed.aligned += weight * product * product
        watch.closed.aligned_most += weight * scatter * add_up(watch.steps[:])


@kernel
def _close_block(watch: Record, rules: Record) -> None:
    block, blocks = watch.open, watch.blocks
    blocks.n = min(blocks.n + 1, STARTS - 1)
    for i in range(blocks.n - 1, 0, -1):
        blocks.rows[i] = blocks.rows[i - 1]
    newest = blocks.rows[0]
    newest.start, newest.weight = blocks.open_start, block.weight
    for d in range(DIMENSIONS):
        newest.means[d] = whole_number(block.sums[d] * SUM_STEP / block.weight / MEAN_STEP, 127)
        watch.closed.sums[d] += newest.means[d] * MEAN_STEP * block.weight
        block.sums[d] = 0
    blocks.open_start, block.weight = block.last_time, 0
    if blocks.n >= 2:
        _learn_noise(watch, rules)
    _fade_noise(watch)
    if blocks.n >= _FIRST_BLOCKS:
        counts.open_block(watch.counts)


@kernel
def _learn_noise(watch: Record, rules: Record) -> None:
    """From neighbouring blocks: unlike distances from the mean, a change inflates only one."""
    newest, previous = watch.blocks.rows[0], watch.blocks.rows[1]
    scale = MEAN_STEP**2 / (1 / newest.weight + 1 / previous.weight)
    for d in range(rules.dimensions):
        scatter = scale * (int(newest.means[d]) - int(previous.means[d])) ** 2
        watch.closed.scatter += scatter / rules.dimensions
        if rules.fitted:
            watch.fitted.scatter[d] += scatter
    watch.closed.pairs += 1


@kernel
def _fade_noise(watch: Record) -> None:
    for d in range(FITTED_DIMENSIONS):
        watch.fitted.scatter[d] *= _NOISE_MEMORY
    watch.open.event_scatter *= _NOISE_MEMORY
    watch.open.event_weight *= _NOISE_MEMORY
    watch.closed.scatter *= _NOISE_MEMORY
    watch.closed.pairs *= _NOISE_MEMORY
    watch.closed.aligned *= _NOISE_MEMORY
    watch.closed.aligned_most *= _NOISE_MEMORY
