"""A user's own mix of three forecasts, learned by one step of EM for each window (ours).

Each observation credits the parts by their responsibility for it, as they stood before the window.
The weights then move toward the mean credit, further the more was observed.
"""

from tastedrift.models.kernel import Record, Rows, kernel, record
from tastedrift.models.output import put, put_number

PARTS = 3
RULES = record(
    start=("f8", PARTS),  # a part that starts at 0 stays there
    inertia="f8",  # the observations that move the weights half way
    floor="f8",
)
STATE = record(weights=("f8", PARTS), credit=("f8", PARTS))


@kernel
def begin(mix: Record, rules: Record) -> None:
    for part in range(PARTS):
        mix.weights[part], mix.credit[part] = rules.start[part], 0


@kernel
def observe(mix: Record, first: float, second: float, third: float) -> None:
    """Take in the chance that each part gave to one observation."""
    joint = first * mix.weights[0], second * mix.weights[1], third * mix.weights[2]
    total = joint[0] + joint[1] + joint[2]
    if total > 0:
        for part in range(PARTS):
            mix.credit[part] += joint[part] / total


@kernel
def next_weights(mix: Record, rules: Record) -> tuple[float, float, float]:
    """What the weights would be if the window closed now."""
    a, b, c = _moved(mix, rules, 0), _moved(mix, rules, 1), _moved(mix, rules, 2)
    return a / (a + b + c), b / (a + b + c), c / (a + b + c)


@kernel
def close_window(mix: Record, rules: Record) -> None:
    weights = next_weights(mix, rules)
    for part in range(PARTS):
        mix.weights[part], mix.credit[part] = weights[part], 0


@kernel
def put_share(out: Record, field: bytes, share: float) -> None:
    put(out, field)
    put_number(out, round(share * 10_000) / 10_000)


@kernel
def take_best(scores: Rows) -> tuple[int, float]:
    """Strike out the first of the highest scores. Its place is -1 if none is above 0."""
    best, highest = -1, 0.0
    for i in range(len(scores)):
        if scores[i] > highest:
            best, highest = i, scores[i]
    if best >= 0:
        scores[best] = 0
    return best, highest


@kernel
def _moved(mix: Record, rules: Record, part: int) -> float:
    rate = 1 / (rules.inertia + mix.credit[0] + mix.credit[1] + mix.credit[2])
    weight = (rules.inertia * mix.weights[part] + mix.credit[part]) * rate
    return float(max(weight, rules.floor) if rules.start[part] else 0.0)
