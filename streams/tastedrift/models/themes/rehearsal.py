"""The themes alone over whole histories, for `evaluate`."""

from tastedrift.models.kernel import Record, Rows, entry_point
from tastedrift.models.lexicon import Lexicon, Texts
from tastedrift.models.themes.tracking import count_patterns, reach


@entry_point
def forecast_periods(
    themes: Record,
    rules: Record,
    lexicon: Lexicon,
    texts: Texts,
    events: Rows,
    users: Rows,
    wanted: Rows,
    parts: Rows,
    weights: Rows,
) -> None:
    """Where an event opens a period, write the three parts and their mix into row `wanted[event]`.

    Events come user by user, and -1 asks for nothing.
    """
    for number, event in enumerate(events):
        if not number or users[number] != users[number - 1]:
            themes.n = 0
        hot, place = texts.hot[event.hot_row], wanted[number]
        if reach(themes, rules, lexicon, event.theme_period, hot) and place >= 0:
            for k, row in enumerate(themes.rows[: themes.n]):
                parts[place, 0, k], parts[place, 1, k] = row.long, row.short
                parts[place, 2, k] = row.hot
            for part in range(3):
                weights[place, part] = themes.mix.weights[part]
        count_patterns(themes, lexicon, texts.patterns[event.patterns.start : event.patterns.end])
