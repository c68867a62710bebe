"""Settings of text, the blend and themes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tastedrift.records import limits
from tastedrift.records.setting import about

AGREED = ("wordnet_depth", "blend", "blend_window_days", "blend_half_life_days")
"""Among all workers of an app, along with `topic_list`."""


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    """Text, the blend and themes"""

    labelled_text: Annotated[
        str, about("A file with the columns `text` and `topic`, from which `fit` learns.")
    ] = ""
    topic_list: Annotated[
        tuple[str, ...],
        about("With no labelled text: topics that `embedding_model` assigns.", max_length=200),
    ] = ()
    embedding_model: Annotated[
        str, about("A sentence-transformers BERT: its name on Hugging Face, or a folder.")
    ] = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    wordnet_depth: Annotated[
        int, about("Above 0, a text's nouns are its topics, in so many levels.", ge=0, le=8)
    ] = 0
    wordnet: Annotated[str, about("The folder of WordNet's data.")] = "/usr/share/wordnet"
    themes: Annotated[
        int, about("Themes that `fit` looks for. 0: none.", ge=0, le=limits.THEMES)
    ] = 24
    blend: Annotated[
        Literal["default", "paper"],
        about("`paper`: a sliding window, merged every 30 days, and no part for the population."),
    ] = "default"
    blend_window_days: Annotated[
        float, about("Length of the blend's short-term window.", ge=0.01, le=10_000)
    ] = 15
    blend_half_life_days: Annotated[
        Annotated[float, Meta(ge=0.01)] | None,
        about("Of the blend's long-term part. Unset: the model's, or 365."),
    ] = None
