"""Limits on input and on state. Together they keep every record we write under 1 MB."""

RECORD_BYTES = 262_144
NESTING = 100
ID_LENGTH = 512
TOPIC_NAME_BYTES = 500  # the full path, as JSON writes it
TOPIC_DEPTH = 16
LIST_LENGTH = 1_000  # of a basket, of `shown`, of `topics`
EVENT_TOPICS = 1_000  # with their ancestors
ITEM_ATTRIBUTES = 100
ATTRIBUTE_BYTES = 160  # a name and its value together, as JSON writes them

PERIOD_TOPICS = 5_000  # of one user, in the open period and in the prediction
HISTORY_TALLIES = 20_000  # of one user, over all closed slots
LIFECYCLE_TOPICS = 1_200
RATED_TOPICS = 200
PRIMARY_INTERESTS = 50
EVENT_IDS = 100_000
KEPT_ALERTS = 5
PREFERENCE_VALUES = 256
LABELS = 32
LABEL_BYTES = 24

MESSAGE_BYTES = 1_000_000

TEXT_LENGTH = 2_000  # characters that are read of a text; the rest is passed over
COMMENT_LENGTH = 500
WORD_LENGTH = 30
BLEND_TOPICS = 100  # of one user
KINDS = 32  # the commonest topics are each a kind of their own, and all others are kind 0
BLEND_WORDS = 100
THEMES = 64
LISTED_SHARES = 5  # in each list of a profile's `blend` and `themes`, which stay under 25 KB
COUNTED_WORDS = 6_000  # in a period, for hot topics
