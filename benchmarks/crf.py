"""Our CRF beside pytorch-crf, on dense transitions. Usage: python -m benchmarks.crf"""

import timeit
from collections.abc import Callable

import numpy as np
import torch
from torchcrf import CRF

from spacy_aug.ner import crf

# Sequences, tokens, tags.
SHAPES = [
    (8, 128, 33),
    (1, 1, 5),
    (1, 20, 33),
    (256, 8, 5),
    (64, 64, 33),
    (1, 2000, 33),
    (4, 64, 400),
]


def milliseconds(work: Callable[[], object]) -> float:
    work()
    number = max(1, int(0.03 / timeit.timeit(work, number=1)))
    return 1000 * min(timeit.repeat(work, number=number, repeat=5)) / number


def compare(batch: int, length: int, tags: int) -> str:
    peer = CRF(tags, batch_first=True)
    padded = torch.randn(batch, length, tags, requires_grad=True)
    gold = torch.randint(tags, (batch, length))
    mask = torch.ones(batch, length, dtype=torch.bool)
    emissions, lengths = padded.detach().flatten(0, 1).numpy(), [length] * batch
    transitions = torch.randn(tags + 1, tags + 1).numpy()
    allowed = np.eye(tags, dtype=bool)[gold.flatten().numpy()]
    loss = (
        milliseconds(lambda: peer(padded, gold, mask).backward()),
        milliseconds(lambda: crf.loss_and_gradients(emissions, transitions, lengths, allowed)),
    )
    with torch.no_grad():
        viterbi = (
            milliseconds(lambda: peer.decode(padded, mask)),
            milliseconds(lambda: crf.viterbi(emissions, transitions, lengths)),
        )
    cells = (
        f"{theirs:.2f} | {ours:.3f} | {theirs / ours:.1f}x" for theirs, ours in (loss, viterbi)
    )
    return f"| {batch} x {length}, {tags} | {' | '.join(cells)} |"


def main() -> None:
    print("| Tokens, tags | Peer's loss, ms | Ours | Ratio | Peer's Viterbi | Ours | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for shape in SHAPES:
        print(compare(*shape))


if __name__ == "__main__":
    main()
