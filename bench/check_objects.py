#!/usr/bin/env python3
"""Checks rocm-asm-opt on every code object in some folders, as LLVM's own tools read the results.

text      -O0 to assembly and back gives the same code bytes, descriptors, metadata and exported symbols
optimize  the default run gives an object that llvm-objdump reads, with the same descriptors, metadata and
          exported names, and --equivalent-to accepts it
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SECTION = re.compile(r"^ *\[ *(\d+)\] (\S+) +\S+ +([0-9a-f]{16}) ([0-9a-f]+) ([0-9a-f]+) ", re.MULTILINE)
SYMBOL = re.compile(r"^ *\d+: ([0-9a-f]{16}) +(\d+) (\w+) +(\w+) +(\w+) +(\d+) (\S+)$", re.MULTILINE)
HEADER = re.compile(r"^ *(?:Flags|ABI Version|Type): .*", re.MULTILINE)


class Failure(Exception):
    pass


def run(*command: str | Path) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        lines = (done.stderr + done.stdout).splitlines() or [""]
        raise Failure(f"exit {done.returncode}: " + next((line for line in lines if "error" in line), lines[0])[-300:])
    return done.stdout


def describe(path: Path, llvm: str) -> dict[str, Any]:
    """What a loader sees, with each address as an offset in its section."""
    listing = run(f"llvm-readelf{llvm}", "-W", "--file-header", "--sections", "--dyn-syms", "--notes", path)
    image = path.read_bytes()
    sections = {index: (name, *(int(n, 16) for n in numbers)) for index, name, *numbers in SECTION.findall(listing)}
    symbols, places, addresses, descriptors = {}, {}, {}, {}
    for value, size, kind, binding, visibility, index, name in SYMBOL.findall(listing):
        section, start, offset, _ = sections[index]
        addresses[name] = int(value, 16)
        symbols[name] = (kind, binding, visibility, section)
        places[name] = (addresses[name] - start, size)
        if name.endswith(".kd"):
            descriptors[name] = image[offset + addresses[name] - start :][:64]
    for name, fields in descriptors.items():
        if addresses[name] + int.from_bytes(fields[16:24], "little", signed=True) != addresses[name[:-3]]:
            raise Failure(f"{name} does not point at its kernel")
    return {
        "header": HEADER.findall(listing),
        "metadata": listing[listing.index("AMDGPU Metadata:") :],
        "descriptors": {name: fields[:16] + fields[24:] for name, fields in descriptors.items()},
        "symbols": symbols,
        "places of symbols": places,
        "code": [image[offset : offset + size] for name, _, offset, size in sections.values() if name == ".text"],
    }


def check(name: str, path: Path, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as folder:
        text, result = Path(folder, "k.s"), Path(folder, "k.co")
        if name == "text":
            run(options.tool, "-O0", path, "-o", text)
            run(options.tool, "-O0", text, "-o", result)
        else:
            run(options.tool, path, "-o", result)
            run(f"llvm-objdump{options.llvm}", "-d", result)
            run(options.tool, result, "--equivalent-to", path)
        before, after = describe(path, options.llvm), describe(result, options.llvm)
    differing = [part for part in before if before[part] != after[part]]
    if faults := [part for part in differing if name == "text" or part not in ("code", "places of symbols")]:
        raise Failure("different " + ", ".join(faults))
    return "pass, with changed code" if differing else "pass"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", help="the rocm-asm-opt binary")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--checks", nargs="+", choices=("text", "optimize"), default=["text", "optimize"])
    parser.add_argument("--sample", type=int, help="take this many files, evenly spread")
    parser.add_argument("--llvm", default="-22", help="the suffix of LLVM's tools")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    options = parser.parse_args()
    files = sorted(path for folder in options.folders for path in folder.rglob("*") if path.suffix in (".co", ".hsaco"))
    if not files:
        parser.error("there is no code object in these folders")
    count = min(options.sample or len(files), len(files))
    work = [(name, files[i * len(files) // count]) for name in options.checks for i in range(count)]

    def outcome(item: tuple[str, Path]) -> tuple[str, str]:
        try:
            return item[0], check(*item, options)
        except Failure as failure:
            print(f"FAIL {item[0]} {item[1]}: {failure}", flush=True)
            return item[0], "FAIL"

    with ThreadPoolExecutor(options.jobs) as pool:
        totals = Counter(pool.map(outcome, work))
    for (name, result), number in sorted(totals.items()):
        print(f"{name}: {number} {result}")
    return int(any(result == "FAIL" for _, result in totals))


if __name__ == "__main__":
    sys.exit(main())
