"""Sentence vectors from a BERT model in the sentence-transformers layout, with NumPy alone."""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from scipy.special import erf, softmax

from tastedrift.errors import TastedriftError
from tastedrift.models.kernel import Rows
from tastedrift.text.extra import library

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_TOKENS = 64


class _Config(msgspec.Struct):
    model_type: str
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


class Encoder:
    """`source` is a folder, or a name on Hugging Face. Raises TastedriftError if it is unusable."""

    def __init__(self, source: str) -> None:
        tokenizers, tensors = library("tokenizers"), library("safetensors.numpy")
        try:
            config, tokenizer, weights = (_fetch(source, name) for name in _FILES)
            self._config = msgspec.json.decode(config.read_bytes(), type=_Config)
            if self._config.model_type != "bert":
                raise ValueError(f"its type is {self._config.model_type}, not bert")
            cutter = tokenizers.Tokenizer.from_file(str(tokenizer))
            cutter.padding, cutter.truncation = None, tokenizers.Truncation(max_length=_TOKENS)
            self._tokenizer = cutter.compile()
            self._weights: dict[str, Rows] = tensors.load_file(weights)
            self.encode("")
        except Exception as error:  # the tokenizer raises nothing narrower
            cause = str(error).partition("\n")[0]
            raise TastedriftError(f"cannot use the embedding model {source}: {cause}") from None

    def encode(self, text: str) -> Rows:
        """Of unit length. One text at a time, since rounding follows a matrix's size."""
        tokens, weights = self._tokenizer.encode(text).ids, self._weights
        states = (
            weights["embeddings.word_embeddings.weight"][tokens]
            + weights["embeddings.position_embeddings.weight"][: len(tokens)]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._normalise("embeddings", states)
        for number in range(self._config.num_hidden_layers):
            layer = f"encoder.layer.{number}"
            states = self._add(f"{layer}.attention.output", states, self._attend(layer, states))
            wide = self._linear(f"{layer}.intermediate.dense", states)
            states = self._add(f"{layer}.output", states, wide * (1 + erf(wide * 0.5**0.5)) / 2)
        vector: Rows = states.sum(axis=0) / np.linalg.norm(states.sum(axis=0))
        return vector

    def _attend(self, layer: str, states: Rows) -> Rows:
        shape = len(states), self._config.num_attention_heads, -1
        query, key, value = (
            self._linear(f"{layer}.attention.self.{part}", states).reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = softmax(query @ key.swapaxes(1, 2) / key.shape[2] ** 0.5, axis=2)
        mixed: Rows = (attention @ value).swapaxes(0, 1).reshape(states.shape)
        return mixed

    def _add(self, name: str, states: Rows, change: Rows) -> Rows:
        return self._normalise(name, states + self._linear(f"{name}.dense", change))

    def _linear(self, name: str, states: Rows) -> Rows:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        result: Rows = (weight @ states.T).T + bias
        return result

    def _normalise(self, name: str, states: Rows) -> Rows:
        centred = states - states.mean(axis=1, keepdims=True)
        spread = np.sqrt((centred**2).mean(axis=1, keepdims=True) + self._config.layer_norm_eps)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        result: Rows = centred / spread * scale + shift
        return result


@cache
def load_encoder(source: str) -> Encoder:
    return Encoder(source)


def _fetch(source: str, name: str) -> Path:
    if Path(source).is_dir():
        return Path(source, name)
    return Path(library("huggingface_hub").hf_hub_download(source, name))
