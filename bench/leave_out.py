#!/usr/bin/env python3
"""Prints, as a Markdown table, what the matrix loops of some kernels lose when -O3 runs without one of its passes."""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from schedules import hot_loop

NOTICED_LOSS = 1.02
# A comma that stands outside a pass's options.
PASS_SEPARATOR = r",(?![^(]*\))"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def passes_of(tool: str, level: str) -> list[str]:
    return re.split(PASS_SEPARATOR, re.findall(rf"{level}\s.*?(exchange[^\s']*)", output_of(tool, "--list-passes"))[0])


def reduced_runs(tool: str) -> dict[str, list[str]]:
    """The flags of each row."""
    every_pass, at_o2 = passes_of(tool, "-O3"), passes_of(tool, "-O2")
    runs = {
        left_out: [f"--passes={','.join(name for name in every_pass if name != left_out)}"]
        for left_out in every_pass
        if left_out.partition("(")[0] not in at_o2
    }
    # Several passes may give a value another register, so none of them shows what that is worth.
    return runs | {"--keep-registers": ["-O3", "--keep-registers"]}


def cycles_per_trip(options: argparse.Namespace, flags: list[str], kernel: Path) -> float:
    """Zero for a kernel without a matrix loop."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.s"
        after = hot_loop(options.tool, kernel, flags, output)
        if after is None:
            return 0
        if options.judge:
            return float(output_of(options.judge, "cycles", output).split()[1]) / int(after["trips_per_pass"])
        return float(after["estimated_cycles"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, nargs="+")
    parser.add_argument("--tool", default="build/rocm-asm-opt")
    parser.add_argument("--judge", help="take the cycles from `JUDGE cycles FILE`, not from the tool's own model")
    parser.add_argument("--rows", default="", help="a pattern; measure only the rows that match it")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    options = parser.parse_args()

    runs = {row: flags for row, flags in reduced_runs(options.tool).items() if re.search(options.rows, row)}
    with ThreadPoolExecutor(options.jobs) as pool:
        cycles = pool.map(partial(cycles_per_trip, options, ["-O3"]), options.kernels)
        with_all = {kernel: figure for kernel, figure in zip(options.kernels, cycles, strict=True) if figure}
        if not with_all:
            print("none of the kernels has a matrix loop", file=sys.stderr)
            return 1
        print(f"| Left out | Mean of {len(with_all)} loops | Over 2% slower | Worst loop |\n|---|--:|--:|---|")
        for left_out, flags in runs.items():
            cycles = pool.map(partial(cycles_per_trip, options, flags), with_all)
            ratios = {kernel: figure / with_all[kernel] for kernel, figure in zip(with_all, cycles, strict=True)}
            worst = max(ratios, key=lambda kernel: ratios[kernel])
            slower = sum(ratio > NOTICED_LOSS for ratio in ratios.values())
            mean = geometric_mean(ratios.values())
            worst_loop = f"{ratios[worst] - 1:+.0%}, `{worst.stem}`"
            print(f"| `{left_out}` | {mean - 1:+.1%} | {slower} | {worst_loop} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
