"""The baseline for Life at n = 6: one layer of width 128 with a token for each cell and value, under Muon in bf16.

Usage: muon_recipe.py STEPS. Prints the seconds of training and the free-running accuracy on held-out boards.
"""

import sys
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from abacist.tasks import Life
from abacist.training.data import splits

TASK, CELLS, THOUGHTS, WIDTH, HIDDEN, HEADS = Life(6), 36, 10, 128, 512, 4


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(2 * CELLS + 1, WIDTH), nn.Embedding(CELLS + 1 + THOUGHTS, WIDTH)
        self.q, self.kv, self.out = (nn.Linear(WIDTH, n * WIDTH, bias=False) for n in (1, 2, 1))
        self.ff = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
        self.mlp1 = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2 * CELLS))
        narrow = [nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(2)]
        self.mlp2 = nn.Sequential(nn.Linear(2 * CELLS, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH), *narrow)
        self.head = nn.Linear(WIDTH, CELLS + 1)
        for linear in narrow:
            nn.init.orthogonal_(linear.weight)
        self.mlp1[2].weight.data *= 0.1
        self.mlp1[2].bias.data.fill_(0.5)

    def forward(self, boards, thoughts):
        """The states from the start token on. Prompt positions give only keys and values."""
        prompt = functional.pad(2 * torch.arange(CELLS) + boards, (0, 1), value=2 * CELLS)
        x = torch.cat((self.tokens(prompt), self.mlp2(2 * thoughts - 1).float()), 1)
        x = x + self.places.weight[: x.shape[1]]
        normed = functional.rms_norm(x, (WIDTH,))
        parts = self.q(normed[:, CELLS:]), *self.kv(normed).chunk(2, 2)
        q, k, v = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        mask = torch.full((q.shape[2], k.shape[2]), -torch.inf).triu(CELLS + 1)
        mixed = (q @ k.mT * q.shape[3] ** -0.5 + mask).softmax(3) @ v  # on a CPU, faster than sdpa at this size
        x = x[:, CELLS:] + self.out(mixed.transpose(1, 2).flatten(2))
        return functional.rms_norm(x + self.ff(x), (WIDTH,))


def draw(rng, split, count):
    words = splits.draw(lambda n: TASK.sample(rng, n), split, count)
    solution = TASK.solve(words)
    return (torch.from_numpy(np.array(part, np.int64)) for part in (words, solution.states, solution.answers))


def main(steps):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    net, rng = Net(), np.random.default_rng(0)
    tables = [net.tokens.weight, net.places.weight]
    matrices = [m.weight for m in net.modules() if isinstance(m, nn.Linear) and m is not net.head]
    rest = [p for p in net.parameters() if all(p is not other for other in tables + matrices)]
    groups = [{"params": tables, "lr": 0.015}, {"params": rest, "lr": 0.003}]
    optimisers = torch.optim.Muon(matrices, 0.03, 0.01, 0.9), torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda t: min((t + 1) / (0.02 * steps), 1, (1 - t / steps) / 0.4))
        for each in optimisers
    ]
    began = time.perf_counter()
    for _ in range(steps):
        boards, states, answers = draw(rng, "train", 64)
        wanted = functional.one_hot(states, 2).flatten(2).float()
        with torch.autocast("cpu", torch.bfloat16):
            found = net(boards, wanted + (0.2 * torch.randn_like(wanted)).clamp(-0.5, 0.5))
            written, scores = net.mlp1(found[:, :-1]).float(), net.head(found[:, -1]).float()
        ((written - wanted).square().sum(2).mean() + functional.cross_entropy(scores, answers)).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    seconds = time.perf_counter() - began
    with torch.no_grad():
        boards, _, answers = draw(splits.fixed_rng("test"), "test", 4000)
        thoughts = torch.zeros(len(boards), 0, 2 * CELLS)
        for _ in range(THOUGHTS):
            thoughts = torch.cat((thoughts, net.mlp1(net(boards, thoughts)[:, -1:])), 1)
        print(seconds, (net.head(net(boards, thoughts)[:, -1]).argmax(1) == answers).float().mean().item())


if __name__ == "__main__":
    main(int(sys.argv[1]))
