"""An ordinary PyTorch training script, which knows nothing of any profiler.

usage: train.py [--compile] [--linger]
"""

import argparse
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

STEPS, BATCH, TOKENS, WIDTH, HEADS = 4, 32, 256, 512, 8


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).view(BATCH, TOKENS, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        with torch.profiler.record_function("attention"):
            mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        return x + self.mlp(mixed.transpose(1, 2).reshape(x.shape))


def train_step(model, optimiser, batch):
    with torch.profiler.record_function("forward"):
        loss = model(batch).square().mean()
    with torch.profiler.record_function("backward"):
        loss.backward()
    optimiser.step()
    return loss


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--compile", action="store_true", help="also train a compiled model")
    parser.add_argument("--linger", action="store_true", help="wait to be killed at the end")
    options = parser.parse_args()

    model = nn.Sequential(nn.Embedding(1000, WIDTH), Block(), Block()).cuda()
    optimiser = torch.optim.Adam(model.parameters(), capturable=True)
    tokens = TensorDataset(torch.randint(1000, (BATCH * STEPS, TOKENS)))
    loader = DataLoader(tokens, BATCH, num_workers=2, pin_memory=True, multiprocessing_context="fork")

    uploads, compute = torch.cuda.Stream(), torch.cuda.Stream()
    compute.wait_stream(torch.cuda.current_stream())
    for (batch,) in loader:
        with torch.cuda.stream(uploads):
            batch = batch.cuda(non_blocking=True)
        compute.wait_stream(uploads)
        with torch.cuda.stream(compute):
            optimiser.zero_grad()
            train_step(model, optimiser, batch).item()

    graph = torch.cuda.CUDAGraph()
    optimiser.zero_grad()
    with torch.cuda.graph(graph):
        train_step(model, optimiser, batch)
    for _ in range(STEPS):
        with torch.profiler.record_function("replay"):
            graph.replay()
    torch.cuda.synchronize()

    if options.compile:
        compiled = torch.compile(nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU()).cuda())
        for _ in range(STEPS):
            compiled(torch.ones(BATCH, WIDTH, device="cuda")).sum().backward()
        torch.cuda.synchronize()

    print("trained", flush=True)
    if options.linger:
        time.sleep(600)


if __name__ == "__main__":
    main()
