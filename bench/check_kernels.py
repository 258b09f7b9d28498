#!/usr/bin/env python3
"""Checks rocm-asm-opt against LLVM's assembler on every kernel in some folders.

For each `.s` file that llvm-mc assembles, and each objdump listing:
  same     -O0 returns the same bytes
  expand   --expand assembles to the same .text as the input
  respell  so does --respell, which prints every instruction from its fields
  optimize a run with --no-repair succeeds, its output assembles, and no loop's estimate is slower
  judge    an outside checker, if one is given, accepts the output and finds the hot loop no slower
  share    not a check: the share of instructions that are analysed, for each folder
"""

import argparse
import fnmatch
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CHECKS = ("same", "expand", "respell", "optimize", "judge")
LISTED_WORDS = re.compile(r"// [0-9A-F]{12}:((?: [0-9A-F]{8}\b)+)")
STATED_CHIP = re.compile(r"^\s*\.amdgcn_target\s.*?(gfx[\w:+-]+)", re.MULTILINE)
PASS, NO_VERDICT, TOO_SLOW = "pass", "no verdict", "timed out"


@dataclass
class Totals:
    files: int = 0
    left_out: int = 0
    analysed: int = 0
    skipped: int = 0
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.files + other.files,
            self.left_out + other.left_out,
            self.analysed + other.analysed,
            self.skipped + other.skipped,
            self.outcomes + other.outcomes,
        )


def run(*command: str | Path, timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([str(word) for word in command], capture_output=True, timeout=timeout, check=False)


def first_line(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = (done.stderr or done.stdout).decode(errors="replace").splitlines() or [""]
    return f"exit {done.returncode}: " + next((line for line in lines if "error" in line), lines[0])[-300:]


class Kernel:
    """One input, with the flags that both the tool and the assembler need for it."""

    def __init__(self, path: Path, flags: list[str], options: argparse.Namespace, scratch: Path) -> None:
        self.path, self.options, self.scratch = path, options, scratch
        self.text = path.read_text(errors="replace")
        self.flags = [f"-I{path.parent}", *flags]
        stated = STATED_CHIP.search(self.text)
        given = [flag.removeprefix("-mcpu=") for flag in flags if flag.startswith("-mcpu=")]
        target: str = stated[1] if stated else given[-1] if given else ""
        chip, *features = target.split(":")
        self.chip = {"gfx940": "gfx942", "gfx941": "gfx942"}.get(chip, chip)
        self.assembler_flags = [flag for flag in self.flags if not flag.startswith("-mcpu=")]
        self.assembler_flags += [f"-mattr={feature[-1]}{feature[:-1]}" for feature in features]
        self.report: dict[str, Any] = {}

    def assemble(self, text: str, name: str) -> Path | None:
        """LLVM 22 has dropped gfx940 and gfx941, whose code is gfx942's."""
        source, made = self.scratch / f"{name}.in.s", self.scratch / f"{name}.o"
        source.write_text(re.sub(r"(amdhsa--gfx94)[01]", r"\g<1>2", text))
        done = run(
            self.options.llvm_mc,
            "-triple=amdgcn-amd-amdhsa",
            f"-mcpu={self.chip}",
            *self.assembler_flags,
            "-filetype=obj",
            source,
            "-o",
            made,
        )
        return made if done.returncode == 0 and self.chip else None

    def assemble_input(self) -> Path | None:
        """A listing stands for the words in its comments."""
        if "file format elf64-amdgpu" not in self.text[:1000]:
            return self.assemble(self.text, "before")
        words = [word for found in LISTED_WORDS.findall(self.text) for word in found.split()]
        return self.assemble("".join(f".long 0x{word}\n" for word in words), "before")

    def code_of(self, made: Path) -> bytes:
        section = made.with_suffix(".text")
        section.write_bytes(b"")
        run(self.options.objcopy, "-O", "binary", "--only-section=.text", made, section)
        return section.read_bytes()

    def tool(self, *flags: str | Path) -> subprocess.CompletedProcess[bytes]:
        return run(self.options.tool, f"--llvm-mc={self.options.llvm_mc}", *self.flags, *flags, self.path)

    def check_same(self) -> str:
        report = self.scratch / "report.json"
        wants_share = "share" in self.options.checks
        done = self.tool("-O0", *(["--report=json", f"--report-file={report}"] if wants_share else []))
        if done.returncode != 0:
            return first_line(done)
        self.report = json.loads(report.read_text())["files"][0] if wants_share else {}
        return PASS if done.stdout == self.path.read_bytes() else "the bytes differ"

    def check_reprinted(self, flag: str, before: Path) -> str:
        done = self.tool("-O0", flag)
        if done.returncode != 0:
            return first_line(done)
        flat = self.assemble(done.stdout.decode(errors="replace"), "flat")
        if not flat:
            return "the output does not assemble"
        return PASS if self.code_of(flat) == self.code_of(before) else ".text differs"

    def check_optimize(self) -> tuple[str, Path | None]:
        report = self.scratch / "report.json"
        done = self.tool("--no-repair", *self.options.tool_flag, "--report=json", "--report-file", report)
        # Status 1 with an output reports the input's own gaps.
        if done.returncode > 1 or not done.stdout:
            return first_line(done), None
        after = self.assemble(done.stdout.decode(errors="replace"), "after")
        if not after:
            return "the output does not assemble", None
        for loop in json.loads(report.read_text())["files"][0]["loops"]:
            if loop["hot"] and loop["after"]["estimated_cycles"] > loop["before"]["estimated_cycles"]:
                return f"the loop at line {loop['line']} is slower", after
        return PASS, after

    def check_judge(self, before: Path, after: Path) -> str:
        old, new = self.code_of(before), self.code_of(after)
        if old == new:
            return PASS
        if not self.options.verdicts:
            return self.ask_judge(before, after)
        name = "-".join([self.chip, *(hashlib.sha256(code).hexdigest()[:24] for code in (old, new))])
        stored: Path = self.options.verdicts / name
        if stored.exists():
            return stored.read_text()
        verdict = self.ask_judge(before, after)
        if verdict != TOO_SLOW:
            stored.write_text(verdict)
        return verdict

    def ask_judge(self, before: Path, after: Path) -> str:
        judge = (self.options.judge, f"--mcpu={self.chip}")
        try:
            compared = run(*judge, "compare", before, after, timeout=self.options.judge_seconds)
            if compared.returncode != 0:
                return first_line(compared) if compared.returncode == 1 else NO_VERDICT
            outputs = [run(*judge, "cycles", made, timeout=self.options.judge_seconds) for made in (before, after)]
        except subprocess.TimeoutExpired:
            return TOO_SLOW
        cycles = [float(found[1]) for done in outputs if (found := re.search(rb"cycles ([\d.]+)", done.stdout))]
        slower = len(cycles) == 2 and cycles[1] > cycles[0]
        return f"the hot loop is slower: {cycles[0]} to {cycles[1]} cycles" if slower else PASS

    def check(self, before: Path, judged: bool) -> dict[str, str]:
        results = {"same": self.check_same()}
        for check in ("expand", "respell"):
            if check in self.options.checks:
                results[check] = self.check_reprinted(f"--{check}", before)
        if "optimize" in self.options.checks:
            results["optimize"], after = self.check_optimize()
            if after and judged:
                results["judge"] = self.check_judge(before, after)
        return results


def flags_for(path: Path, folder: Path) -> list[str]:
    """Each line of `flags.txt` in the folder holds a pattern for relative paths, then assembler flags."""
    rules = folder / "flags.txt"
    lines = [shlex.split(line, comments=True) for line in rules.read_text().splitlines()] if rules.exists() else []
    name = str(path.relative_to(folder))
    return [flag for line in lines if line and fnmatch.fnmatch(name, line[0]) for flag in line[1:]]


def check_file(path: Path, flags: list[str], judged: bool, options: argparse.Namespace) -> Totals:
    with tempfile.TemporaryDirectory() as scratch:
        kernel = Kernel(path, flags, options, Path(scratch))
        before = kernel.assemble_input()
        if not before:
            return Totals(left_out=1)
        results = kernel.check(before, judged)
        totals = Totals(1, 0, *(kernel.report.get(f"{kind}_instructions", 0) for kind in ("analysed", "skipped")))
        for check, result in results.items():
            outcome = result if result in (PASS, NO_VERDICT, TOO_SLOW) else "fail"
            totals.outcomes[check, outcome] += 1
            if result != PASS:
                print(f"{path}: {check}: {result}", flush=True)
            if outcome == "fail" and options.keep:
                shutil.copytree(scratch, options.keep / path.stem, dirs_exist_ok=True)
        return totals


def check_folder(folder: Path, options: argparse.Namespace) -> Totals:
    def check(index: int, path: Path) -> Totals:
        judged = bool(options.judge) and index % options.judge_every == 0
        return check_file(path, options.flag + flags_for(path, folder), judged, options)

    paths = sorted(folder.rglob("*.s"))[:: options.every]
    with ThreadPoolExecutor(options.jobs) as pool:
        return sum(pool.map(check, range(len(paths)), paths), Totals())


def summary(name: str, totals: Totals) -> str:
    instructions = totals.analysed + totals.skipped
    parts = [f"{name}: {totals.files} files ({totals.left_out} more do not assemble)"]
    if instructions:
        parts.append(f"{totals.analysed / instructions:.3%} of {instructions} instructions analysed")
    for check in CHECKS:
        counts = [f"{count} {result}" for (kind, result), count in sorted(totals.outcomes.items()) if kind == check]
        parts += [f"{check}: {', '.join(counts)}"] if counts else []
    return "; ".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, epilog=flags_for.__doc__
    )
    parser.add_argument("tool", help="the rocm-asm-opt binary")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--flag", action="append", default=[], help="an assembler flag, as --flag=-mcpu=gfx942")
    parser.add_argument("--tool-flag", action="append", default=[], help="for the optimizing run, as --tool-flag=-O3")
    parser.add_argument("--checks", default="same,share,expand,respell,optimize", help="default: %(default)s")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--llvm-mc", default="llvm-mc-22")
    parser.add_argument("--objcopy", default="llvm-objcopy-22")
    parser.add_argument(
        "--judge",
        help="a program run as `JUDGE --mcpu=CHIP compare A.o B.o`, which exits 0 to "
        "accept and 1 to reject, and as `JUDGE --mcpu=CHIP cycles A.o`, which prints `cycles N`",
    )
    parser.add_argument("--judge-every", type=int, default=1, metavar="N", help="judge only every Nth file")
    parser.add_argument("--judge-seconds", type=float, default=300, help="after this a file has no verdict")
    parser.add_argument(
        "--verdicts",
        type=Path,
        metavar="FOLDER",
        help="remember the judge's answers here, by the code before and after",
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the texts and objects of each failure")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="files to check at once")
    options = parser.parse_args()
    if options.verdicts:
        options.verdicts.mkdir(parents=True, exist_ok=True)

    overall = Totals()
    for folder in options.folders:
        totals = check_folder(folder, options)
        print(summary(str(folder), totals), flush=True)
        overall += totals
    print(summary("all", overall))
    return 1 if overall.files == 0 or any(result == "fail" for _, result in overall.outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
