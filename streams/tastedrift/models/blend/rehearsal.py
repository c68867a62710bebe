"""The blend alone over whole histories, for `fit` and `evaluate`."""

from tastedrift.models.blend.windows import count_topics, find_lifts, reach, smoothed
from tastedrift.models.kernel import Record, Rows, entry_point


@entry_point
def forecast_windows(
    blend: Record,
    rules: Record,
    nodes: Rows,
    users: Rows,
    times: Rows,
    topic_starts: Rows,
    event_topics: Rows,
    window_of: Rows,
    forecasts: Rows,
) -> int:
    """Number all windows but each user's first, and forecast as many as `forecasts` has rows for.

    Events come user by user. One in a first window gets -1. Returns the number of windows.
    """
    topics, windows, current = blend.topics, 0, -1
    for event in range(len(users)):
        if not event or users[event] != users[event - 1]:
            topics.n, topics.open, topics.last, topics.long, current = 0, 0, 0, 0, -1
        if reach(blend, rules, times[event]):
            current, windows = windows, windows + 1
            if current < len(forecasts):
                weights, forecast = topics.mix.weights, forecasts[current]
                short = weights[0] * smoothed(0.0, topics.last, 1.0, rules.short_prior)
                long = weights[1] * smoothed(0.0, topics.long, 1.0, rules.long_prior)
                find_lifts(blend, rules, nodes, 1.0, 0.0)
                for topic, node in enumerate(nodes):
                    forecast[topic] = (
                        short + long + weights[2] * blend.lifts[node.kind]
                    ) * node.usual
                for row in topics.rows[: topics.n]:
                    short = weights[0] * smoothed(row.last, topics.last, 0.0, rules.short_prior)
                    long = weights[1] * smoothed(row.long, topics.long, 0.0, rules.long_prior)
                    forecast[row.topic] += short + long
        window_of[event] = current
        chosen = event_topics[topic_starts[event] : topic_starts[event + 1]]
        count_topics(blend, rules, nodes, chosen)
    return windows
