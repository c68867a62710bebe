"""A user as they are published or looked up: each model writes its share."""

from tastedrift.models import ratings
from tastedrift.models.blend.profile import put_blend
from tastedrift.models.kernel import Record, kernel
from tastedrift.models.lexicon import Lexicon
from tastedrift.models.lifecycle import stages
from tastedrift.models.output import (
    Piece,
    end_piece,
    put,
    put_integer,
    put_user_and_time,
)
from tastedrift.models.preferences.profile import put_preferences
from tastedrift.models.themes.profile import put_themes
from tastedrift.models.topic_tree import TopicTree
from tastedrift.models.tree.calendar import Calendar
from tastedrift.models.tree.profile import put_timeline, put_tree, put_window


@kernel
def put_profile(
    out: Record,
    work: Record,
    rules: Record,
    topics: TopicTree,
    calendar: Calendar,
    lexicon: Lexicon,
    task: Record,
) -> None:
    if task.timeline:
        put_timeline(out, work.tree, work.liking, rules.tree, topics, calendar)
    elif task.window:
        put_window(out, work.tree, work.liking, rules.tree, topics, calendar, task.window)
    else:
        put(out, b"{")
        put_user_and_time(out, work.user, work.user.time)
        put(out, b',"events":')
        put_integer(out, work.user.events)
        ratings.put_usual_rating(out, work.liking)
        put_tree(out, work.tree, work.liking, rules.tree, topics)
        stages.put_lifecycle(out, work.lifecycle, topics)
        put_preferences(out, work.preferences, rules.preferences.scale)
        put_blend(out, work.blend, rules.blend, topics, lexicon)
        put_themes(out, work.themes, rules.themes, lexicon)
        put(out, b"}")
    end_piece(out, Piece.PROFILE.value, 0)
