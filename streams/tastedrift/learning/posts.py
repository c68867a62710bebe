"""A log's texts: those that the engine would read, of users who were not forgotten."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np

from tastedrift.engine.texts import text_of
from tastedrift.engine.word_counts import theme_calendar
from tastedrift.files.log import Log
from tastedrift.learning.histories import counted_rows
from tastedrift.models.kernel import Rows, record
from tastedrift.records.interactions import FORGET, Interaction
from tastedrift.records.items import Catalog
from tastedrift.settings import Settings

_POST = record(user="i4", time="i8", period="i4", text="i4", id="i8", forget="?")


@dataclass(frozen=True)
class Posts:
    """Sorted by user, then time."""

    rows: Rows
    texts: list[str]  # each once
    events: list[Interaction]  # the first with each text

    def only(self, chosen: Rows) -> "Posts":
        rows = self.rows[chosen]
        kept, rows["text"] = np.unique(rows["text"], return_inverse=True)
        return Posts(rows, [self.texts[i] for i in kept], [self.events[i] for i in kept])


NO_POSTS = Posts(np.zeros(0, _POST), [], [])


def read_posts(log: Log, catalog: Catalog, settings: Settings) -> Posts:
    users, texts, ids = (defaultdict[str, int](count().__next__) for _ in range(3))
    rows, firsts = [], dict[str, Interaction]()
    for _, batch in log.batches(settings):
        for event, user, time in zip(batch.events, batch.users, batch.times.tolist(), strict=True):
            text, forget = text_of(event, catalog), event.type == FORGET
            if forget or (text and settings.type_weights.get(event.type or "", 1)):
                id_ = 0 if event.event_id is None else 1 + ids[str(event.event_id)]
                rows.append((users[user], time, 0, texts[text], id_, forget))
                firsts.setdefault(text, event)
    posts = np.array(rows, _POST)
    posts["period"] = np.searchsorted(theme_calendar(settings).ends, posts["time"], side="right")
    counted = counted_rows(posts, ~posts["forget"], len(users))
    return Posts(posts, list(texts), list(firsts.values())).only(counted)
