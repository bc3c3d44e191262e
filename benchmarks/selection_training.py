"""The stacked trainer against torch's attention module, trained one seed at a time."""

import resource
import time

import torch
from torch import nn

from twoheads.selection import Architecture, complete, endpoint_task, train

SHAPE = Architecture(heads=1, width=32, residual=True, norm=True)


class Stock(nn.Module):
    """The same model, written the usual way."""

    def __init__(self, n, d):
        super().__init__()
        self.n = n
        self.token, self.position = nn.Embedding(n + 3, d), nn.Parameter(torch.randn(4, d))
        self.attention = nn.MultiheadAttention(d, 1, bias=False, batch_first=True)
        self.norm = nn.LayerNorm(d, bias=False)

    def forward(self, tokens, last_only):
        x = self.token(tokens) + self.position
        if last_only:
            out, _ = self.attention(x[:, -1:], x, x, need_weights=False)
        else:
            mask = nn.Transformer.generate_square_subsequent_mask(4)
            out, _ = self.attention(x, x, x, attn_mask=mask, is_causal=True, need_weights=False)
        return self.norm(x[:, -1] + out[:, -1]) @ self.token.weight[: self.n].T


def stock(task, steps, last_only):
    model = Stock(task.vertices, SHAPE.width)
    optimiser = torch.optim.Adam(model.parameters(), 0.01, betas=(0.9, 0.99))
    start = time.process_time()
    for _ in range(steps):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(task.tokens, last_only), task.answers).backward()
        optimiser.step()
    return (time.process_time() - start) / steps


def stacked(task, steps, seeds):
    start = time.process_time()
    train(task, SHAPE, seeds=range(seeds), steps=steps)
    return (time.process_time() - start) / steps / seeds


def row(what, baseline, value, unit, target=""):
    return {"what": what, "baseline": baseline, "value": value, "unit": unit, "target": target}


def measure():
    task = endpoint_task(complete(16))
    rounds = [
        (stacked(task, 200, 32), stock(task, 200, False), stock(task, 200, True)) for _ in range(4)
    ]
    ours, causal, last = torch.tensor(rounds[1:]).median(0).values.tolist()  # the first warms up
    tenfold = stacked(task, 100, 320) * 10 / ours
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    what = "Training time per seed and step (complete digraph, n = 16, d = 32, 32 seeds)"
    return [
        row(what, "causal nn.MultiheadAttention", causal / ours, "times less", "at least 10"),
        row(what, "nn.MultiheadAttention given only the last query", last / ours, "times less"),
        row("Training time with 320 seeds", "32 seeds", tenfold, "times as long"),
        row("Peak memory with 320 seeds", "", peak, "MB", "under 2,000"),
    ]
