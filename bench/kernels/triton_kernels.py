"""Compiles five Triton kernels for gfx942 and gfx950 into the folder given. It needs Triton 3.6, and no GPU."""

# Triton is not installed where the types are checked.
# mypy: disable-error-code=import, allow-untyped-decorators

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SIDE = tl.constexpr(128)
DEPTH = tl.constexpr(64)


@triton.jit
def store_tile(out: tl.tensor, total: tl.tensor, n: tl.tensor) -> None:
    rows = tl.program_id(1) * SIDE + tl.arange(0, SIDE)
    columns = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@triton.jit
def offsets(axis: tl.constexpr, k: tl.tensor) -> tl.tensor:
    return (tl.program_id(axis) * SIDE + tl.arange(0, SIDE))[:, None] * k + tl.arange(0, DEPTH)[None, :]


@triton.jit
def masked_matmul(a: tl.tensor, b: tl.tensor, out: tl.tensor, n: tl.tensor, k: tl.tensor) -> None:
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(0, k, DEPTH):
        inside = tl.arange(0, DEPTH)[None, :] < k - step
        left = tl.load(a + step + offsets(1, k), mask=inside, other=0.0)
        right = tl.load(b + step + offsets(0, k), mask=inside, other=0.0)
        total = tl.dot(left, tl.trans(right), total)
    store_tile(out, total, n)


@triton.jit
def gated(a: tl.tensor, gate: tl.tensor, up: tl.tensor, out: tl.tensor, n: tl.tensor, k: tl.tensor) -> None:
    opened = tl.zeros((SIDE, SIDE), tl.float32)
    raised = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(0, k, DEPTH):
        left = tl.load(a + step + offsets(1, k))
        opened = tl.dot(left, tl.trans(tl.load(gate + step + offsets(0, k))), opened)
        raised = tl.dot(left, tl.trans(tl.load(up + step + offsets(0, k))), raised)
    store_tile(out, raised * opened * tl.sigmoid(opened), n)


@triton.jit
def weight_only(a: tl.tensor, b: tl.tensor, scales: tl.tensor, out: tl.tensor, n: tl.tensor, k: tl.tensor) -> None:
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(0, k, DEPTH):
        scale = tl.load(scales + step // DEPTH * n + tl.program_id(0) * SIDE + tl.arange(0, SIDE))
        right = tl.load(b + step + offsets(0, k)).to(tl.float16) * scale[:, None]
        total = tl.dot(tl.load(a + step + offsets(1, k)), tl.trans(right), total)
    store_tile(out, total, n)


@triton.jit
def convolution(
    image: tl.tensor, weights: tl.tensor, out: tl.tensor, n: tl.tensor, width: tl.tensor, channels: tl.tensor
) -> None:
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(0, 9 * channels, DEPTH):
        tap = step // DEPTH % 9
        x = tl.arange(0, SIDE) + tap % 3 - 1
        pixel = (tl.program_id(1) + tap // 3) * width + x
        channel = step // (9 * DEPTH) * DEPTH + tl.arange(0, DEPTH)
        inside = (x >= 0) & (x < width)
        left = tl.load(image + pixel[:, None] * channels + channel[None, :], mask=inside[:, None], other=0.0)
        total = tl.dot(left, tl.trans(tl.load(weights + step + offsets(0, 9 * channels))), total)
    store_tile(out, total, n)


@triton.jit
def causal_attention(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, length: tl.tensor) -> None:
    rows = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    head = tl.arange(0, DEPTH)
    queries = tl.load(q + rows[:, None] * DEPTH + head[None, :])
    top = tl.full((SIDE,), -1e30, tl.float32)
    total = tl.zeros((SIDE,), tl.float32)
    mixed = tl.zeros((SIDE, DEPTH), tl.float32)
    for first in range(0, length, DEPTH):
        keys = first + tl.arange(0, DEPTH)
        scores = tl.dot(queries, tl.trans(tl.load(k + keys[:, None] * DEPTH + head[None, :])))
        scores = tl.where(keys[None, :] <= rows[:, None], scores, -1e30)
        most = tl.maximum(top, tl.max(scores, 1))
        weights = tl.exp2(scores - most[:, None])
        fade = tl.exp2(top - most)
        top = most
        total = total * fade + tl.sum(weights, 1)
        values = tl.load(v + keys[:, None] * DEPTH + head[None, :])
        mixed = tl.dot(weights.to(tl.float16), values, mixed * fade[:, None])
    tl.store(out + rows[:, None] * DEPTH + head[None, :], (mixed / total[:, None]).to(tl.float16))


def main() -> None:
    kernels = {
        masked_matmul: "*fp16 *fp16 *fp16 i32 i32",
        gated: "*fp16 *fp16 *fp16 *fp16 i32 i32",
        weight_only: "*fp16 *i8 *fp16 *fp16 i32 i32",
        convolution: "*fp16 *fp16 *fp16 i32 i32 i32",
        causal_attention: "*fp16 *fp16 *fp16 *fp16 i32",
    }
    for chip in ("gfx942", "gfx950"):
        for kernel, spelled in kernels.items():
            types = spelled.split()
            # Triton finds these when it sees the arguments: multiples of 16, and tensors below 2 GiB.
            known = {
                (index,): [["tt.divisibility", 16], *([["tt.pointer_range", 32]] if kind.startswith("*") else [])]
                for index, kind in enumerate(types)
            }
            source = ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), {}, known)
            compiled = triton.compile(
                source, target=GPUTarget("hip", chip, 64), options={"num_warps": 4, "num_stages": 2}
            )
            Path(sys.argv[1], f"{kernel.__name__}.{chip}.triton.s").write_text(compiled.asm["amdgcn"])


if __name__ == "__main__":
    main()
