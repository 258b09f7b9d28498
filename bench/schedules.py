#!/usr/bin/env python3
"""Prints, as a Markdown table, the estimate over the bound for the hot matrix loop of each kernel in a folder."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SETTINGS = {"input": ["-O0"], "slot": ["--scheduler=slot"], "-O2": ["-O2"], "-O3": ["-O3"]}
EXPLAINED_ABOVE = 1.25
Estimate = dict[str, Any]


def hot_loop(tool: str, kernel: Path, flags: list[str], keep: Path | None = None) -> Estimate | None:
    """The estimate for the hot matrix loop. The assembly goes to `keep`, if that is given."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        output = keep or Path(folder) / "out.s"
        command = [tool, *flags, "-q", f"--report-file={report}", str(kernel), "-o", str(output)]
        subprocess.run(command, check=True, capture_output=True)
        loops = json.loads(report.read_text())["files"][0]["loops"]
    estimates: list[Estimate] = [loop.get("after") or loop["before"] for loop in loops if loop["hot"]]
    return next((estimate for estimate in estimates if estimate["matrix_instructions"]), None)


def over_bound(estimate: Estimate) -> float:
    return float(estimate["estimated_cycles"] / estimate["bound_cycles"])


def losses(estimate: Estimate) -> str:
    """The largest stalls other than waiting for the matrix pipe, as shares of the bound."""
    if over_bound(estimate) <= EXPLAINED_ABOVE:
        return ""
    stalls = sorted(estimate["estimated_stall_cycles"].items(), key=lambda stall: -float(stall[1]))
    largest = [(cause, cycles) for cause, cycles in stalls if cause != "matrix-pipe"][:2]
    return ", ".join(f"{cause} {cycles / estimate['bound_cycles']:.2f}" for cause, cycles in largest)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tool", default="build/rocm-asm-opt")
    arguments = parser.parse_args()

    print("| Kernel | Bound | " + " | ".join(SETTINGS) + " | Largest stalls at -O3 |")
    print("|---|---|" + "--:|" * len(SETTINGS) + "---|")
    rows = []
    for kernel in sorted(arguments.folder.glob("*.s")):
        if hot_loop(arguments.tool, kernel, SETTINGS["input"]) is None:
            continue
        estimates = [estimate for flags in SETTINGS.values() if (estimate := hot_loop(arguments.tool, kernel, flags))]
        rows.append([over_bound(estimate) for estimate in estimates])
        figures = " | ".join(f"{ratio:.2f}" for ratio in rows[-1])
        print(f"| {kernel.stem} | {estimates[0]['bound_by']} | {figures} | {losses(estimates[-1])} |", flush=True)
    if not rows:
        print(f"{arguments.folder} holds no kernel with a matrix loop", file=sys.stderr)
        return 1
    means = (math.exp(sum(map(math.log, column)) / len(rows)) for column in zip(*rows, strict=True))
    print(f"| **Geometric mean of {len(rows)}** | | " + " | ".join(f"**{mean:.3f}**" for mean in means) + " | |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
