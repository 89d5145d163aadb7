"""Copy a SentencePiece encoder with only the pieces that some corpora can use.

Stock spaCy updates every row of the embedding table at every step, which is most of its time. On
those corpora the copy gives the same pieces and vectors, so it serves for the baseline's accuracy.
"""

import json
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from spacy_aug.corpus.read import read_records
from spacy_aug.ner.checkpoint import load_encoder, save_encoder
from spacy_aug.output import write_whole

WORD_START = "▁"


def cut_vocabulary(encoder: str, output: Path, corpora: list[Path]) -> None:
    tokenizer, model = load_encoder(encoder)
    backend = tokenizer.backend_tokenizer
    texts = [record.text for path in corpora for record in read_records(path)]
    spec = json.loads(backend.to_str())
    vocab = spec["model"]["vocab"]
    longest = max(len(piece) for piece, _ in vocab)
    # Any substring, since stock's windows can start in the middle of a word.
    found = {
        word[start : start + length]
        for text in texts
        for word in backend.normalizer.normalize_str(text).split()
        for start in range(len(word))
        for length in range(longest + 1)
    }
    special = tokenizer.all_special_tokens
    kept = [i for i, (p, _) in enumerate(vocab) if p in special or p.lstrip(WORD_START) in found]
    spec["model"]["vocab"] = [vocab[i] for i in kept]
    for token in spec["added_tokens"]:
        token["id"] = kept.index(token["id"])
    small = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(spec)),
        model_max_length=tokenizer.model_max_length,
        **tokenizer.special_tokens_map,
    )
    if any(small.tokenize(text) != tokenizer.tokenize(text) for text in texts):
        raise RuntimeError("The smaller vocabulary splits a text differently.")
    table = model.get_input_embeddings()
    table.weight = torch.nn.Parameter(table.weight[kept])
    model.config.vocab_size = len(kept)
    with write_whole(output, folder=True) as draft:
        draft.mkdir()
        save_encoder(small, model, draft)
