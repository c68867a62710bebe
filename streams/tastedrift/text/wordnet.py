"""A text's nouns, each placed in a tree by the hypernyms of its commonest sense in WordNet.

The files are read as wndb(5) describes them: NLTK's reader needs one that Debian leaves out.
"""

from functools import lru_cache
from pathlib import Path

from tastedrift.errors import TastedriftError
from tastedrift.records.topics import LEVEL
from tastedrift.text.words import Bags, is_telling, words_in

_KEYWORDS = 20
_ENDINGS = {"": "", "s": "", "es": "", "ies": "y", "men": "man"}
_TOO_WIDE = frozenset(
    {"entity", "physical entity", "abstraction", "object", "whole", "living thing", "organism"}
    | {"psychological feature", "matter", "causal agent", "thing"}
)


class WordNetClassifier:
    def __init__(self, folder: Path, depth: int) -> None:
        try:
            self._synsets = (folder / "data.noun").read_bytes()
            index, irregular = ((folder / n).read_text() for n in ("index.noun", "noun.exc"))
        except OSError as error:
            raise TastedriftError(
                f"cannot read WordNet in {folder}: {error.strerror}; install wordnet-base, "
                "or set wordnet to the folder of its data"
            ) from None
        entries = (line.split() for line in index.splitlines() if line[0] != " ")
        self._senses = {entry[0]: int(entry[-int(entry[2])]) for entry in entries}
        self._singulars = dict(line.split()[:2] for line in irregular.splitlines())
        self._depth, self._topic_of = depth, lru_cache(maxsize=100_000)(self._place)

    def __call__(self, bags: Bags) -> list[tuple[str, ...]]:
        found = (filter(None, map(self._topic_of, words_in(text))) for text in bags.texts)
        return [tuple(dict.fromkeys(topics))[:_KEYWORDS] for topics in found]

    def _place(self, word: str) -> str:
        forms = [
            word.removesuffix(old) + new for old, new in _ENDINGS.items() if word.endswith(old)
        ]
        senses = map(self._senses.get, [self._singulars.get(word, word), *forms])
        offset, path = next(filter(None, senses), 0) if is_telling(word) else 0, []
        while offset:
            fields = self._synsets[offset : self._synsets.index(b"|", offset)].decode().split()
            path.append(fields[4].replace("_", " "))
            above = (fields[i + 1] for i, field in enumerate(fields) if field in ("@", "@i"))
            offset = int(next(above, 0))
        return LEVEL.join([name for name in path[::-1] if name not in _TOO_WIDE][: self._depth])
