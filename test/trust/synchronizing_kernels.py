#!/usr/bin/env python3
"""Generates small HIP kernels whose waves pass data to each other, compiles and optimizes them, and has an outside
judge execute both versions. Each seed is one file of several kernels. The compilers and chips take turns."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHIPS = ("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1250")
KERNELS_PER_FILE = 5
PRELUDE = """
template <typename Element, int kCount> using Vector = Element __attribute__((ext_vector_type(kCount)));
using U2 = Vector<unsigned, 2>;
using U4 = Vector<unsigned, 4>;
using F4 = Vector<float, 4>;
#define SHARED __attribute__((shared, aligned(16)))
#define DEVICE __attribute__((device, always_inline)) inline
DEVICE void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE F4 multiplyAdd(U4 a, U4 b, F4 sum) {
#if defined(__gfx1250__)
  using Halves = __fp16 __attribute__((vector_size(32)));
  const Vector<float, 8> wide = __builtin_amdgcn_wmma_f32_16x16x32_f16(
      false, (Halves)a.xyzwwzyx, false, (Halves)b.xyzwwzyx, 0, sum.xyzwxyzw, false, false);
  return wide.lo + wide.hi;
#elif defined(__gfx900__) || defined(__gfx906__)
  return sum + (F4)a * (F4)b;
#else
  using Halves = Vector<_Float16, 4>;
  sum = __builtin_amdgcn_mfma_f32_16x16x16f16((Halves)a.lo, (Halves)b.lo, sum, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x16f16((Halves)a.hi, (Halves)b.hi, sum, 0, 0, 0);
#endif
}
"""


class Kernel:
    """Phases that are free of races if a barrier stands between them. Each mixes what it reads into `acc`."""

    def __init__(self, draw: random.Random) -> None:
        self.draw = draw
        self.threads = draw.choice((48, 96, 128, 128, 200, 256, 256, 512))
        self.element = draw.choice(("unsigned", "U2", "U4", "U4"))

    def other(self, index: str, count: int) -> str:
        """Another place below `count`, mostly of another wave."""
        return self.draw.choice((f"{count - 1} - ({index})", f"({index} + {self.draw.randrange(33, 97)}) % {count}"))

    def table_work(self) -> str:
        """Slow work that needs no global load, so that there is something to move one into."""
        return f"""unsigned mix = 1;
        for (int j = 0; j < {self.draw.choice((8, 32, 32))}; j++) mix = mix * 3 + table[j];"""

    def repeated(self, body: str) -> str:
        loop = f'_Pragma("nounroll") for (int trip = 0; trip < n; trip++) {{ {body} sync(); }}'
        return self.draw.choice((body, body, loop))

    def in_place(self) -> str:
        rows = self.draw.choice((2, 8, 16, 16))
        extra_barrier = self.draw.choice(("", "", "sync();"))
        return self.repeated(f"""table[t] = w[t];
        T x[{rows}];
        for (int i = 0; i < {rows}; i++) x[i] = a[{self.other("t + N * i", rows * self.threads)}];
        sync();
        {self.table_work()} {extra_barrier}
        for (int i = 0; i < {rows}; i++) a[t + N * i] = x[i] * mix + acc;""")

    def through_global(self) -> str:
        return self.repeated(f"""table[t] = w[t] + 1;
        a[t] = acc + table[t];
        sync();
        {self.table_work()}
        acc += a[{self.other("t", self.threads)}] * mix;""")

    def scan(self) -> str:
        place = self.draw.choice(("tile", "a"))
        return f"""{place}[t] = acc + w[t];
        _Pragma("{self.draw.choice(("unroll", "nounroll"))}") for (unsigned step = 1; step < N; step *= 4) {{
          sync();
          const T before = t >= step ? {place}[t - step] : 0;
          sync();
          {place}[t] += before;
        }}
        sync();
        acc += {place}[N - 1 - t];"""

    def transpose(self) -> str:
        return self.repeated(f"""for (int i = 0; i < 4; i++) tile[t * 4 + i] = a[t + N * i] + acc;
        sync();
        for (int i = 0; i < 4; i++) a[{self.other("t + N * i", 4 * self.threads)}] = tile[t + N * i];""")

    def flag_passed_on(self) -> str:
        scope = self.draw.choice(("WRKGRP", "DEVICE"))
        return f"""if (t == 0) {{
          unsigned seen = 0;
          for (int tries = 0; tries < 3 && seen == 0; tries++)
            seen = __scoped_atomic_load_n(w + 1024, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_{scope});
          a[N] = acc + seen;
        }}
        table[t] = t * 5;
        sync();
        {self.table_work()}
        acc += (a[N] + a[t]) * mix;"""

    def multiply_in_place(self) -> str:
        """A tiled product that is stored over its own input."""
        last_barrier = self.draw.choice(("", "sync();"))
        return f"""U4* tiles = (U4*)a;
        SHARED U4 staged[2 * N];
        F4 sum = {{}};
        U4 own = tiles[t];
        _Pragma("nounroll") for (int trip = 0; trip < n; trip++) {{
          sync();
          staged[t] = tiles[t + N * trip];
          staged[t + N] = own;
          own = tiles[{self.other("t", self.threads)}];
          sync();
          for (int j = 0; j < {self.draw.choice((2, 6))}; j++)
            sum = multiplyAdd(staged[(t + 16 * j) % N], staged[N + (t + 48 * j) % N], sum);
        }}
        {last_barrier}
        tiles[t] = (U4)multiplyAdd(own, own, sum);"""

    def source(self, name: str) -> str:
        phases: list[Callable[[], str]] = [self.in_place, self.in_place, self.through_global, self.scan]
        phases += [self.transpose, self.flag_passed_on]
        phases += [self.multiply_in_place] * 2 * (self.threads % 64 == 0)
        body = " sync();\n".join(f"{{ {self.draw.choice(phases)()} }}" for _ in range(self.draw.choice((1, 1, 2, 3))))
        least = self.draw.choice((1, self.threads))
        return f"""namespace {name}_types {{
        using T = {self.element};
        constexpr unsigned N = {self.threads};
        extern "C" __attribute__((global, amdgpu_flat_work_group_size({least}, N)))
        void {name}(T* a, unsigned* w, T* out, int n) {{
          SHARED unsigned table[N];
          SHARED T tile[4 * N];
          const unsigned t = __builtin_amdgcn_workitem_id_x();
          T acc = t;
          {body}
          out[t] = acc;
        }} }}
        """


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def for_judge(path: Path) -> Path:
    """The judge assembles with LLVM 22, which lacks two spellings of LLVM 23."""
    text = path.read_text().replace("amdhsa-unknown-", "amdhsa--")
    older = path.with_suffix(".22.s")
    older.write_text(re.sub(r"(?m)^\s*\.amdhsa_inst_pref_size.*\n", "", text))
    return older


def try_seed(arguments: argparse.Namespace, seed: int, folder: Path) -> Counter[str]:
    draw = random.Random(seed)
    chip, compiler = CHIPS[seed % len(CHIPS)], arguments.clang[seed // len(CHIPS) % len(arguments.clang)]
    source, compiled = folder / f"{seed}.hip", folder / f"{seed}.{chip}.s"
    source.write_text(PRELUDE + "".join(Kernel(draw).source(f"k{number}") for number in range(KERNELS_PER_FILE)))
    options = ["-x", "hip", "-O3", "-S", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-fuse-cuid=none"]
    run(compiler, *options, f"--offload-arch={chip}", source, "-o", compiled).check_returncode()
    tally = Counter({"kernels": KERNELS_PER_FILE})
    before = for_judge(compiled)
    for level in ("-O2", "-O3"):
        result = compiled.with_suffix(f".{level[1:]}.s")
        done = optimized = run(arguments.tool, level, compiled, "-o", result)
        if optimized.returncode == 0:
            done = run(sys.executable, arguments.judge, "run", before, for_judge(result))
        if done.returncode == 0:
            tally[f"accepted at {level}"] += KERNELS_PER_FILE
        else:
            # The judge may not know an instruction of the input, such as clang 23's halves of registers.
            is_unjudged = optimized.returncode == 0 and (
                done.stdout.endswith("no verdict\n")
                or run(sys.executable, arguments.judge, "run", before, before).returncode != 0
            )
            tally["files with no verdict" if is_unjudged else "files that FAIL"] += 1
            reasons = [line for line in (done.stdout + done.stderr).splitlines() if "scenarios ran" not in line]
            print(f"seed {seed}, {chip}, {level}: {reasons[0][:200]}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("judge", help="a program whose `run BEFORE AFTER` executes both")
    parser.add_argument("--clang", action="append", required=True, help="may be given several times")
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--seeds", type=int, default=210)
    parser.add_argument("--keep", type=Path, help="a folder for the sources and results")
    parser.add_argument("-j", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.j) as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        seeds = range(arguments.first, arguments.first + arguments.seeds)
        tally = sum(pool.map(lambda seed: try_seed(arguments, seed, folder), seeds), Counter[str]())
    print(", ".join(f"{count} {what}" for what, count in tally.items()))
    return 1 if tally["files that FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
