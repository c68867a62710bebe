"""The themes' share of the profile."""

from numpy import float64

from tastedrift.models.kernel import Record, kernel
from tastedrift.models.lexicon import Lexicon, put_name
from tastedrift.models.mixing import next_weights, put_share, take_best
from tastedrift.models.output import put, put_comma
from tastedrift.models.themes.tracking import has_themes, long_share, short_share
from tastedrift.records import limits


@kernel
def put_themes(out: Record, state: Record, rules: Record, lexicon: Lexicon) -> None:
    themes = state.themes
    if not has_themes(themes, rules):
        return
    weights, scores = next_weights(themes.mix, rules.mix), state.scores[: themes.n]
    put_share(out, b',"themes":{"mix":{"long":', weights[0])
    put_share(out, b',"short":', weights[1])
    put_share(out, b',"hot":', weights[2])
    put(out, b"}")
    for part in range(3):
        of_long, of_short, of_hot = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), weights)[part]
        for k in range(themes.n):
            own = of_long * long_share(themes, k) + of_short * short_share(themes, lexicon, k)
            scores[k] = own + of_hot * float64(themes.rows[k].hot)
        put(out, (b',"long":[', b',"short":[', b',"interests":[')[part])
        for place in range(min(limits.LISTED_SHARES, themes.n)):
            best, share = take_best(scores)
            put_comma(out, place)
            put(out, b'{"theme":')
            put_name(out, lexicon, best)
            put_share(out, b',"share":', share)
            put(out, b"}")
        put(out, b"]")
    put(out, b"}")
