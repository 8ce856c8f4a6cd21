"""Embeds sentences with MiniLM, which is fetched by name when it is first needed.

It is a plain BERT, and is run here from its weights. Importing transformers for it would stop play for seconds.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from logic.io.extras import require
from renderer.pretrained import fetch_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_LAYERS, _HEADS, _MAX_TOKENS, _EPSILON = 6, 12, 512, 1e-12
_BATCH = 64


@torch.no_grad()
def embed_texts(texts: Sequence[str]) -> Tensor:
    """(texts, 384), of unit length."""
    (tokenizer, weights), sums = _load(), []
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer.encode_batch(list(texts[start : start + _BATCH]))
        is_word = torch.tensor([each.attention_mask for each in batch], dtype=torch.bool)
        sums.append((_encode(weights, torch.tensor([each.ids for each in batch]), is_word) * is_word[..., None]).sum(1))
    return functional.normalize(torch.cat(sums), dim=1)


@cache
def _load() -> tuple[Any, dict[str, Tensor]]:
    tokenizer = require("tokenizers").Tokenizer.from_file(fetch_file(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(_MAX_TOKENS)
    tokenizer.enable_padding()
    return tokenizer, load_file(fetch_file(MODEL, "model.safetensors"))


def _encode(weights: dict[str, Tensor], tokens: Tensor, is_word: Tensor) -> Tensor:
    def linear(name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normalised(name: str, inputs: Tensor) -> Tensor:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(inputs, scale.shape, scale, shift, _EPSILON)

    words, places, kinds = (
        weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    hidden = normalised("embeddings", words[tokens] + places[: tokens.shape[1]] + kinds[0])
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        query, key, value = (
            linear(f"{layer}.attention.self.{part}", hidden).unflatten(2, (_HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value, is_word[:, None, None])
        mixed = linear(f"{layer}.attention.output.dense", attended.transpose(1, 2).flatten(2))
        hidden = normalised(f"{layer}.attention.output", hidden + mixed)
        widened = functional.gelu(linear(f"{layer}.intermediate.dense", hidden))
        hidden = normalised(f"{layer}.output", hidden + linear(f"{layer}.output.dense", widened))
    return hidden
