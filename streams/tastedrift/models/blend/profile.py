"""The blend's share of the profile: the forecast for the user's next window."""

from tastedrift.models.blend.windows import find_lifts, gain_of_open, long_count, smoothed
from tastedrift.models.kernel import Record, kernel
from tastedrift.models.lexicon import Lexicon, put_name
from tastedrift.models.mixing import next_weights, put_share, take_best
from tastedrift.models.output import put, put_comma, put_topic
from tastedrift.models.topic_tree import TopicTree
from tastedrift.records import limits

_SHORT, _LONG, _BLENDED = 0, 1, 2


@kernel
def put_blend(out: Record, blend: Record, rules: Record, tree: TopicTree, lexicon: Lexicon) -> None:
    topics = blend.topics
    if not topics.n:
        return
    weights, gain = next_weights(topics.mix, rules.mix), gain_of_open(topics, rules)
    put_share(out, b',"blend":{"mix":{"short":', weights[0])
    put_share(out, b',"long":', weights[1])
    put_share(out, b',"population":', weights[2])
    put(out, b"}")
    scores, total = blend.topic_scores[: topics.n], long_count(topics, gain, topics)
    find_lifts(blend, rules, tree.nodes, topics.decay, gain)
    for part in range(3):
        for i, row in enumerate(topics.rows[: topics.n]):
            if part == _SHORT:
                scores[i] = row.open / topics.open
            elif part == _LONG:
                scores[i] = long_count(topics, gain, row) / total
            else:
                usual = tree.nodes[row.topic].usual
                short = smoothed(row.open, topics.open, usual, rules.short_prior)
                long = smoothed(long_count(topics, gain, row), total, usual, rules.long_prior)
                usual *= blend.lifts[tree.nodes[row.topic].kind]
                scores[i] = weights[0] * short + weights[1] * long + weights[2] * usual
        put(out, (b',"short":[', b',"long":[', b',"interests":[')[part])
        for place in range(limits.LISTED_SHARES):
            best, share = take_best(scores)
            if best < 0:
                break
            put_comma(out, place)
            put(out, b'{"topic":')
            put_topic(out, tree, topics.rows[best].topic)
            put_share(out, b',"share":', share)
            if part != _BLENDED and blend.words.n and blend.words.words_of == rules.words_of:
                topic = tree.nodes[topics.rows[best].topic].keyword_topic
                _put_words(out, blend, lexicon, topic, gain, part)
            put(out, b"}")
        put(out, b"]")
    put(out, b"}")


@kernel
def _put_words(
    out: Record, blend: Record, lexicon: Lexicon, topic: int, gain: float, part: int
) -> None:
    rows, scores = blend.words.rows[: blend.words.n], blend.word_scores[: blend.words.n]
    for i, row in enumerate(rows):
        keyword, scores[i] = lexicon.keywords[row.keyword], 0
        if keyword.topic == topic and part == _SHORT:
            scores[i] = row.open * keyword.weight
        elif keyword.topic == topic:
            scores[i] = long_count(blend.topics, gain, row) * keyword.weight
    put(out, b',"words":[')
    for place in range(limits.LISTED_SHARES):
        best, weight = take_best(scores)
        if best < 0:
            break
        put_comma(out, place)
        put(out, b'{"word":')
        put_name(out, lexicon, lexicon.keywords[rows[best].keyword].name)
        put_share(out, b',"weight":', weight)
        put(out, b"}")
    put(out, b"]")
