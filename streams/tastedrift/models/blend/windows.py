"""Counting a user's topics and words in windows, each of which starts with an event."""

from numpy import float64, inf

from tastedrift.models import mixing
from tastedrift.models.blend.entries import admit, drop_days, find, is_dated
from tastedrift.models.blend.sliding import count_today, slide
from tastedrift.models.blend.state import LIFT_PRIOR
from tastedrift.models.kernel import Record, Rows, kernel
from tastedrift.models.lexicon import Lexicon
from tastedrift.records import limits


@kernel
def reach(blend: Record, rules: Record, time: int) -> bool:
    """Make sure that a window is open for an event at `time`. True if it follows another."""
    topics = blend.topics
    if not topics.n:
        topics.start, topics.decay = time, 1
        mixing.begin(topics.mix, rules.mix)
    if rules.sliding:
        return slide(blend, rules, time)
    if topics.n and is_dated(topics.rows[topics.n - 1]):  # the preset has been changed
        drop_days(topics, -1, 0.0)
        drop_days(blend.words, -1, 0.0)
    if time < topics.start + rules.window:
        return False
    mixing.close_window(topics.mix, rules.mix)
    gain = gain_of_open(topics, rules)
    for row in topics.rows[: topics.n]:
        row.long, row.last, row.open = long_count(topics, gain, row), row.open, 0
    for word in blend.words.rows[: blend.words.n]:
        word.long, word.open = long_count(topics, gain, word), 0
    topics.long, topics.last, topics.open = long_count(topics, gain, topics), topics.open, 0
    topics.start, topics.decay = time, 0.5 ** ((time - topics.start) / rules.half_life)
    return True


@kernel
def count_topics(blend: Record, rules: Record, nodes: Rows, event_topics: Rows) -> None:
    topics = blend.topics
    if topics.last:
        find_lifts(blend, rules, nodes, 1.0, 0.0)
    for topic in event_topics:
        place = nodes[topic].blend_row
        if place >= topics.n or topics.rows[place].key != topic or is_dated(topics.rows[place]):
            place = find(topics, topic)
        if place < 0:
            place = admit(topics, topic, limits.BLEND_TOPICS, blend.lifts[:0])
            topics.rows[place].last = 0
        nodes[topic].blend_row = place
        row, usual = topics.rows[place], nodes[topic].usual
        if topics.last:
            short = smoothed(row.last, topics.last, usual, rules.short_prior)
            long = smoothed(row.long, topics.long, usual, rules.long_prior)
            mixing.observe(topics.mix, short, long, usual * blend.lifts[nodes[topic].kind])
        row.open += 1
        topics.open += 1
        if rules.sliding:
            count_today(topics, topic)


@kernel
def count_words(
    words: Record, rules: Record, lexicon: Lexicon, nodes: Rows, event_topics: Rows, said: Rows
) -> None:
    if words.words_of != rules.words_of:  # they were numbered by another model
        words.words_of, words.n = rules.words_of, 0
    for word in said:
        for keyword in range(lexicon.keyword_starts[word], lexicon.keyword_starts[word + 1]):
            for topic in event_topics:
                if nodes[topic].keyword_topic == lexicon.keywords[keyword].topic:
                    place = find(words, keyword)
                    if place < 0:
                        weights = lexicon.keywords["weight"]
                        place = admit(words, keyword, limits.BLEND_WORDS, weights)
                    words.rows[place].open += 1
                    if rules.sliding:
                        count_today(words, keyword)


@kernel
def find_lifts(blend: Record, rules: Record, nodes: Rows, decay: float, gain: float) -> None:
    """How much likelier than usual each kind is among people with this user's long-term counts."""
    topics, lifts = blend.topics, blend.lifts[:]
    for kind in range(limits.KINDS):
        lifts[kind] = 1
    if rules.mix.start[2]:
        total = topics.long * decay + topics.open * gain + LIFT_PRIOR
        for row in topics.rows[: topics.n]:
            share = (float64(row.long) * decay + float64(row.open) * gain) / total
            raised = rules.lifts[nodes[row.topic].kind]
            for kind in range(limits.KINDS):
                lifts[kind] += share * (raised[kind] - 1)


@kernel
def smoothed(count: float, total: float, usual: float, prior: float) -> float:
    """A dated row, whose counts are below 0, has no chance."""
    return (count + prior * usual) / (total + prior) if count >= 0 else -inf


@kernel
def gain_of_open(topics: Record, rules: Record) -> float:
    """What each of the open window's events counts for in the long term."""
    if rules.sliding:  # the window stands in for L until the first merge
        return 0.0 if topics.long else 1.0
    return float(rules.binge / (rules.binge + topics.open))


@kernel
def long_count(topics: Record, gain: float, counts: Record) -> float:
    """With the open window in it."""
    return float(counts.long * topics.decay + float64(counts.open) * gain)
