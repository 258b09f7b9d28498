#!/usr/bin/env python3
"""Asks an outside judge about the pairs that trust_campaign wrote, and compares it with the validator.

JUDGE is a folder with the modules program, same and missing, which assemble a file with LLVM and work
from the bytes. The exit status is 1 if the validator accepted a pair that the judge rejects.
"""

import argparse
import collections
import functools
import importlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from unittest import mock

JudgedProgram: TypeAlias = Any  # a class of the judge, which is loaded at run time


class Pair(NamedTuple):
    chip: str
    original: str
    result: str
    kind: str
    verdict: str  # "accepted", or the rule that the validator named


class Judge:
    """Gives the verdict of `judge compare`, and does the work on an original once for all its pairs."""

    def __init__(self, folder: Path) -> None:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(folder))
        self.program: Any = importlib.import_module("program")
        self.same: Any = importlib.import_module("same")
        self.missing: Any = importlib.import_module("missing")
        self.load = functools.lru_cache(maxsize=2)(self.load_alone)
        self.missing.after_pass = functools.lru_cache(maxsize=8)(self.missing.after_pass)

    def load_alone(self, path: str, chip: str) -> JudgedProgram:
        return self.program.load(path, chip, [])

    def compare(
        self, pair: Pair, before: JudgedProgram, after: JudgedProgram, gaps: Callable[[JudgedProgram, bool], list[Any]]
    ) -> list[str]:
        """The judge reads neither annotations nor the target's features, so it is told about both."""
        text = Path(pair.original).read_text()
        found: list[str] = self.same.differences(before, after, "asm-opt: lds=" in text)
        replays = ":xnack-" not in text
        with mock.patch.object(self.missing, "gaps", lambda code, xnack=True: gaps(code, xnack and replays)):
            found = found or self.missing.new_gaps(before, after)
        return found

    def faults(self, pair: Pair) -> list[str]:
        before, after = self.load(pair.original, pair.chip), self.load(pair.result, pair.chip)
        return self.compare(pair, before, after, self.missing.gaps)

    def faults_when_run(self, pair: Pair) -> list[str]:
        """The verdict of `judge run`, which accepts other registers and trips."""
        verdict = importlib.import_module("execute").compare(pair.original, pair.result, pair.chip, [], {})
        if verdict.doubts and not verdict.faults:
            raise self.program.Unjudgeable(verdict.doubts[0])
        return list(verdict.faults)

    def load_together(self, paths: list[str], chip: str) -> list[Any]:
        """Runs LLVM once for many kernels. Each part carries its gaps, with and without the replay rules."""
        texts = [Path(path).read_text().split("\n", 1) for path in paths]
        with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
            # The nop keeps a kernel that starts with a loop reachable.
            file.write(texts[0][0] + "".join("\ns_nop 0\n" + code for _, code in texts))
            file.flush()
            whole = self.program.load(file.name, chip, [])
        gaps = {xnack: self.missing.gaps(whole, xnack) for xnack in (True, False)}
        ends = [index + 1 for index, block in enumerate(whole.blocks) if block[-1].name == "s_endpgm"]
        parts = []
        for begin, end in zip([0, *ends[:-1]], ends, strict=True):
            blocks = whole.blocks[begin:end]
            part = self.program.Program(chip, blocks, {block[0].at: index for index, block in enumerate(blocks)})
            span = range(blocks[0][0].at, blocks[-1][-1].at + 1)
            part.gaps = {xnack: [gap for gap in found if gap.before.at in span] for xnack, found in gaps.items()}
            parts.append(part)
        return parts

    def accepted_together(self, pairs: list[Pair]) -> set[Pair]:
        """The pairs that pass when generated kernels of one target and mode share their files."""
        chip = pairs[0].chip
        originals = self.load_together([pair.original for pair in pairs], chip)
        results = self.load_together([pair.result for pair in pairs], chip)
        return {
            pair
            for pair, before, after in zip(pairs, originals, results, strict=True)
            if not self.compare(pair, before, after, lambda part, xnack: list(part.gaps[xnack]))
        }


def batches(pairs: list[Pair], size: int) -> list[list[Pair]]:
    groups = collections.defaultdict(list)
    for pair in pairs:
        text = Path(pair.original).read_text()
        groups[text.split("\n", 1)[0], "SCHED_MODE" in text].append(pair)
    return [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, metavar="JUDGE")
    parser.add_argument("folder", type=Path, help="holds pairs.tsv")
    parser.add_argument("--all", action="store_true", help="also judge the pairs that the validator rejected")
    parser.add_argument("--run", action="store_true", help="execute the two in place of comparing them")
    parser.add_argument("--batch", type=int, metavar="N", help="generated kernels only: judge N in one file")
    args = parser.parse_args()
    judge = Judge(args.judge)
    pairs = [Pair(*line.split("\t")) for line in (args.folder / "pairs.tsv").read_text().splitlines()]
    tally: collections.Counter[tuple[str, str]] = collections.Counter()
    passed: set[Pair] = set()
    for batch in batches(pairs, args.batch) if args.batch else []:
        passed |= judge.accepted_together(batch)
    for pair in sorted(pairs, key=lambda pair: pair.original):
        ours = "accepts" if pair.verdict == "accepted" else "rejects"
        theirs, remark = "was not asked", ""
        if ours == "accepts" or args.all:
            try:
                faults = [] if pair in passed else judge.faults_when_run(pair) if args.run else judge.faults(pair)
                theirs, remark = ("rejects", faults[0]) if faults else ("accepts", pair.verdict)
            except judge.program.Unjudgeable as error:
                theirs, remark = "gives no verdict", str(error)
            if ours != theirs:
                print(f"{pair.original} {pair.result} ({pair.kind}): the judge {theirs}: {remark}", flush=True)
        tally[ours, theirs] += 1
    for (ours, theirs), count in sorted(tally.items()):
        print(f"{count}: the validator {ours}, the judge {theirs}")
    return 1 if tally["accepts", "rejects"] else 0


if __name__ == "__main__":
    sys.exit(main())
