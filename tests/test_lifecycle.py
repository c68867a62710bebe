from tastedrift import Engine

FANTASY, ACTION = "Science Fiction/Fantasy", "Action/Adventure"
FAMILY = ["Comedy", "Romance", "Kids/Family", "Animation"]

# Saha et al., section 3. The paper prints 0.75 for Drama at T8, which its own rules contradict.
TABLE = [
    (["Thriller", FANTASY, ACTION], {"sporadic": {"Thriller": 1, FANTASY: 1, ACTION: 1}}),
    ([ACTION, FANTASY], {"sporadic": {"Thriller": 1, FANTASY: 2, ACTION: 2}}),
    ([ACTION], {"sporadic": {"Thriller": 0.25, FANTASY: 2}, "new": {ACTION: 3}}),
    (FAMILY, {"sporadic": {FANTASY: 1.25, **dict.fromkeys(FAMILY, 1)}, "new": {ACTION: 3}}),
    (
        [FANTASY, ACTION],
        {"sporadic": {FANTASY: 2.25, **dict.fromkeys(FAMILY, 1)}, "new": {ACTION: 4}},
    ),
    (
        [ACTION, "Drama", FANTASY],
        {
            "sporadic": {"Drama": 1, **dict.fromkeys(FAMILY, 0.25)},
            "new": {FANTASY: 3.25},
            "regular": {ACTION: 5},
        },
    ),
    (
        ["Romance"],
        {"sporadic": {"Romance": 1.25, "Drama": 1}, "new": {FANTASY: 3.25}, "regular": {ACTION: 5}},
    ),
    (
        ["Romance"],
        {
            "sporadic": {"Romance": 2.25, "Drama": 0.25},
            "new": {FANTASY: 3.25},
            "regular": {ACTION: 5},
        },
    ),
    (["Romance"], {"sporadic": {FANTASY: 2.75}, "new": {"Romance": 3.25}, "regular": {ACTION: 5}}),
    (["Romance"], {"sporadic": {FANTASY: 2}, "new": {"Romance": 4.25}, "old": {ACTION: 4.75}}),
]


def transact(engine, topics):
    return engine.process({"user_id": "u", "time": 0, "topics": topics})


def test_the_papers_table():
    engine = Engine()
    for topics, stages in TABLE:
        outputs = transact(engine, topics)
        assert outputs.profiles["u"]["lifecycle"] == {
            topic: {"stage": stage, "weight": weight}
            for stage, weights in stages.items()
            for topic, weight in weights.items()
        }
    (found,) = outputs.drift_events
    assert found["changes"] == [{"topic": ACTION, "from": "regular", "to": "old"}]


def test_weight_stops_at_the_ceiling():
    engine = Engine()
    for _ in range(30):
        transact(engine, ["A"])
    assert engine.profile("u")["lifecycle"] == {"A": {"stage": "regular", "weight": 10}}


def test_one_stage_can_be_set_alone():
    engine = Engine(patience={"sporadic": 4})
    for topic in "ABBBB":
        transact(engine, [topic])
    assert engine.profile("u")["lifecycle"]["A"] == {"stage": "sporadic", "weight": 0.25}
