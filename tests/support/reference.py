"""The topic tree and the lifecycle as docs/models.md states them, slowly, from all the events.

It shares no code with the product, and knows nothing of slots, batches or numbers for topics.
"""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise

DAY = 86_400
PATIENCE = {"sporadic": 2, "new": 3, "regular": 4, "old": 3, "past": 2}
DECAY = {"sporadic": 0.75, "new": 0.5, "regular": 0.25, "old": 0.5, "past": 0.75}


def month_of(time):
    moment = datetime.fromtimestamp(time, UTC)
    return 12 * moment.year + moment.month - 1


def nodes(event):
    paths = [topic.split(" > ") for topic in event["topics"] if topic != "(no genres listed)"]
    return {" > ".join(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}


def explicit_weight(event):
    rating, comment = event.get("rating"), event.get("comment_level")
    if rating and comment:
        return 1.75 ** ((min(rating, comment) + comment) / 10)
    return 1.75 ** ((rating or comment or 3) / 5)


def weights(periods):
    """Of a window, given as a list of events for each period."""
    found, gaps = defaultdict(list), defaultdict(list)
    for events in periods:
        for topic in set().union(*map(nodes, events)):
            own = [event for event in events if topic in nodes(event)]
            found[topic] += own
            gaps[topic] += [b["time"] - a["time"] for a, b in pairwise(own)]
    index = {
        topic: len(own) - 1 + (min(gaps[topic] or [0]) + DAY) / (max(gaps[topic] or [0]) + DAY)
        for topic, own in found.items()
    }
    return {
        topic: 1.15 ** (index[topic] / max(index.values())) * sum(map(explicit_weight, own))
        for topic, own in found.items()
    }


def primary(weight, k=5):
    ranked = sorted(weight, key=lambda topic: (-round(weight[topic], 9), topic))

    def explained(ancestor):
        below = sum(weight[topic] for topic in ranked[:k] if topic.startswith(ancestor + " > "))
        return below and round(below - weight[ancestor] / 2, 9) >= 0

    while dropped := next(filter(explained, ranked[:k]), None):
        ranked.remove(dropped)
    total = sum(value for topic, value in weight.items() if " > " not in topic)
    return [{"topic": t, "weight": weight[t], "share": weight[t] / total} for t in ranked[:k]]


def names(interests):
    return [interest["topic"] for interest in interests]


def drift(first, second):
    return "explicit" if set(first) != set(second) else "implicit" if first != second else "none"


def tree(events, open_from, period_of=month_of, horizons=(1,)):
    """One user's share of the profile, and their period events. `open_from` is still open."""
    by_period = defaultdict(list)
    for number, event in enumerate(filter(nodes, events)):
        by_period[period_of(event["time"]) if callable(period_of) else number // period_of].append(
            event
        )

    def window(last, length):
        return primary(weights(e for p, e in by_period.items() if last - length < p <= last))

    averages, previous, found = {}, None, []
    for period in [period for period in by_period if period < open_from]:
        now = weights([by_period[period]])
        if previous is None:
            averages = now
        else:
            faded = {t: w * 0.7 ** (period - previous - 1) for t, w in averages.items()}
            averages = {t: 0.3 * now.get(t, 0) + 0.7 * faded.get(t, 0) for t in faded | now}
        averages = {topic: weight for topic, weight in averages.items() if weight >= 0.001}
        for horizon in horizons if previous is not None else ():
            before = names(window(previous if horizon == 1 else period - horizon, horizon))
            after, predicted = names(window(period, horizon)), names(primary(averages))
            kinds = drift(before, after), drift(after, predicted)
            if before and kinds != ("none", "none"):
                found.append((horizon, *kinds, before, after, predicted))
        previous = period
    profile = {
        "primary": window(max(by_period, default=0), 1),
        "primary_long_term": [] if previous is None else window(previous, 12),
        "predicted": primary(averages),
    }
    return profile, found


def lifecycle(events):
    """One user's stages, and the changes of each transaction that has any."""
    live, found = {}, []
    for present in filter(None, map(nodes, events)):
        changes = []
        for topic in sorted(present | live.keys()):
            was, weight, absent = live.pop(topic, (None, 0, 0))
            absent = 0 if topic in present else absent + 1
            if topic in present:
                weight = min(weight + 1, 10)
            elif absent >= PATIENCE[was]:
                weight -= DECAY[was]
            rising = [("regular", 5), ("new", 3), ("sporadic", 0)]
            falling = [("regular", 5), ("old", 2), ("past", -0.5)]
            ladder = falling if was in ("regular", "old", "past") else rising
            if stage := next((name for name, least in ladder if weight >= least), None):
                live[topic] = stage, weight, absent
            if stage != was and {stage, was} & {"new", "regular", "old"}:
                changes.append({"topic": topic, "from": was, "to": stage})
        found += [changes] if changes else []
    return {t: {"stage": stage, "weight": weight} for t, (stage, weight, _) in live.items()}, found
