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
from pathlib import Path
from typing import Any, NamedTuple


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
        self.load = functools.lru_cache(maxsize=2)(lambda path, chip: self.program.load(path, chip, []))
        self.missing.after_pass = functools.lru_cache(maxsize=8)(self.missing.after_pass)

    def faults(self, pair: Pair) -> list[str]:
        before, after = self.load(pair.original, pair.chip), self.load(pair.result, pair.chip)
        found: list[str] = self.same.differences(before, after, False) or self.missing.new_gaps(before, after)
        return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, metavar="JUDGE")
    parser.add_argument("folder", type=Path, help="holds pairs.tsv")
    parser.add_argument("--all", action="store_true", help="also judge the pairs that the validator rejected")
    args = parser.parse_args()
    judge = Judge(args.judge)
    pairs = [Pair(*line.split("\t")) for line in (args.folder / "pairs.tsv").read_text().splitlines()]
    tally: collections.Counter[tuple[str, str]] = collections.Counter()
    for pair in sorted(pairs, key=lambda pair: pair.original):
        ours = "accepts" if pair.verdict == "accepted" else "rejects"
        theirs, remark = "was not asked", ""
        if ours == "accepts" or args.all:
            try:
                faults = judge.faults(pair)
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
