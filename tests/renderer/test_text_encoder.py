import torch

from renderer.pretrained import fetch
from renderer.text_encoder import MODEL, embed_texts


def test_it_embeds_sentences_as_transformers_does():
    texts = ["Fog", "put THREE imps behind me, naïvely", "very " * 200 + "long"]
    tokens = fetch("AutoTokenizer", MODEL)(texts, padding=True, truncation=True, return_tensors="pt")
    sums = (fetch("AutoModel", MODEL)(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
    assert torch.allclose(embed_texts(texts), torch.nn.functional.normalize(sums, dim=1), atol=1e-5)
