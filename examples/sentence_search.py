"""Finds the sentence nearest in meaning to a question, with a trained model that runs on Tenon.

It needs tenon-dnn, torch and transformers, and downloads 90 MB on its first run.
"""

import tenon.torch
import torch
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
QUESTION = "How do I fasten two pieces of wood without nails?"
SENTENCES = [
    "The night train to the coast leaves at eleven.",
    "A mortise and tenon joint holds a timber frame together.",
    "Knead the dough until it springs back.",
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModel.from_pretrained(NAME)
print(tenon.torch.optimize(model))
tenon.torch.freeze(model)

tokens = tokenizer([QUESTION, *SENTENCES], padding=True, return_tensors="pt")
with torch.inference_mode():
    words = model(**tokens).last_hidden_state * tokens.attention_mask[..., None]
meanings = torch.nn.functional.normalize(words.sum(1))
for score, sentence in sorted(zip((meanings[1:] @ meanings[0]).tolist(), SENTENCES, strict=True), reverse=True):
    print(f"{score:5.2f}  {sentence}")
