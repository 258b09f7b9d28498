#!/usr/bin/env python3
"""Runs clang-tidy on every source. Usage: scripts/tidy.py BUILD, a clang build with its precompiled headers made.

Most of clang-tidy's time goes to headers, so each of the build's batches is checked as one file. Its sources are
pasted in, since some checks look only at the main file. A batch that fails is checked again source by source.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include [<"](.*)[">]\n', re.MULTILINE)


@dataclass
class Batch:
    sources: list[Path]
    flags: list[str]
    folder: str  # in which the flags hold


def config_of(source: Path) -> Path:
    return next(folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").exists())


def find_batches(build: Path) -> list[Batch]:
    listed = subprocess.run(["git", "ls-files", "*.cpp"], cwd=ROOT, capture_output=True, text=True, check=True)
    left = {ROOT / name for name in listed.stdout.splitlines()}
    batches: list[Batch] = []
    commands = json.loads((build / "compile_commands.json").read_text())
    # The fuzzers compile some sources again.
    for command in sorted(commands, key=lambda each: "-fsanitize=fuzzer" in each["command"]):
        file = Path(command["file"])
        members = [Path(name) for name in INCLUDE.findall(file.read_text())] if "Unity" in file.parts else [file]
        members = [source.resolve() for source in members if source.resolve() in left]
        left -= set(members)
        words = shlex.split(command["command"])
        for config in sorted(set(map(config_of, members))):
            alike = [source for source in members if config_of(source) == config]
            batches.append(Batch(alike, words[1 : words.index("-o")], command["directory"]))
    if left:
        sys.exit(f"The build does not compile {', '.join(map(str, sorted(left)))}")
    return batches


def paste(sources: list[Path]) -> str:
    text = ""
    for source in sources:
        included = set(INCLUDE.findall(text))
        lines = source.read_text().splitlines(keepends=True)
        text += "".join(line for line in lines if not included.intersection(INCLUDE.findall(line)))
    return text


def tidy(file: Path, batch: Batch, *options: str) -> subprocess.CompletedProcess[str]:
    beside = [f"-iquote{folder}" for folder in sorted({source.parent for source in batch.sources})]
    return subprocess.run(["clang-tidy-22", "--quiet", *options, file, "--", *batch.flags, *beside],
                          cwd=batch.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def check(batch: Batch, pasted: Path) -> bool:
    if len(batch.sources) > 1:
        pasted.write_text(paste(batch.sources))
        if tidy(pasted, batch, f"--config-file={config_of(batch.sources[0])}").returncode == 0:
            return True
        print(f"Checking the sources of {pasted} one by one", flush=True)
    runs = [tidy(source, batch) for source in batch.sources]
    print("".join(run.stdout for run in runs if run.returncode != 0), end="", flush=True)
    return all(run.returncode == 0 for run in runs)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    batches = sorted(find_batches(build), key=lambda batch: -sum(source.stat().st_size for source in batch.sources))
    (build / "tidy").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, batches, (build / "tidy" / f"{index}.cpp" for index in range(len(batches)))))
    print(f"clang-tidy: {sum(len(batch.sources) for batch in batches)} sources, {passed.count(False)} batches fail")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
