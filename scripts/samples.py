#!/usr/bin/env python3
"""Runs the commands of the manual, and writes what they print into its pages.

A page's blocks run in order, in one shell and a scratch copy of the examples. The language of a block says how:
  sh       must succeed
  console  each line that starts with `$ ` is a command, and the lines below it become what it prints
Other blocks, such as `shell` ones that install or build something, do not run.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROMPT = "$ "
# Status 1 is a finding or a difference, which a sample may show. Anything higher is a broken command.
SAMPLE_RUNNER = """
sample() {
  echo "$ $2" >>"$1"
  eval "$2" >>"$1" 2>&1 || (($? == 1)) || { cat "$1"; exit 1; }
}
"""


class CommandFailed(Exception):
    pass


def make_checkout(folder: Path, build: Path) -> None:
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("build"))
    (folder / "integrations").symlink_to(ROOT / "integrations")
    (folder / "build").mkdir()
    for program in ("rocm-asm-opt", "rocm-asm-opt-launch"):
        (folder / "build" / program).symlink_to(build / program)


def script_for(block: re.Match[str], transcript: Path) -> str:
    language, body = block.groups()
    if language == "sh":
        return body
    commands = [line.removeprefix(PROMPT) for line in body.splitlines() if line.startswith(PROMPT)]
    if not commands:
        raise CommandFailed(f"a console block has no command:\n{body}")
    return "".join(shlex.join(["sample", str(transcript), command]) + "\n" for command in commands)


def refreshed(page: str, build: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Path(scratch, "checkout")
        make_checkout(checkout, build)

        def transcript(block: re.Match[str]) -> Path:
            return Path(scratch, str(block.start()))

        def with_output(block: re.Match[str]) -> str:
            return f"```console\n{transcript(block).read_text().rstrip()}\n```" if block[1] == "console" else block[0]

        script = SAMPLE_RUNNER + "".join(script_for(block, transcript(block)) for block in BLOCK.finditer(page))
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", f"trap 'echo \"failed: $BASH_COMMAND\"' ERR{script}"],
            cwd=checkout,
            env=os.environ | {"PATH": f"{build}{os.pathsep}{os.environ['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if done.returncode:
            raise CommandFailed(f"a command failed:\n{done.stdout}")
        return BLOCK.sub(with_output, page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, help="default: the README and all of docs")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder with the programs")
    parser.add_argument("--check", action="store_true", help="write nothing; print a diff and exit 1 if one is stale")
    options = parser.parse_args()

    status = 0
    for path in options.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        try:
            old = path.read_text()
            new = refreshed(old, options.build.resolve())
        except (CommandFailed, OSError) as error:
            print(f"{path}: {error}", file=sys.stderr)
            status = 2
            continue
        if new != old and options.check:
            sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), str(path), "now"))
            status = max(status, 1)
        elif new != old:
            path.write_text(new)
    return status


if __name__ == "__main__":
    sys.exit(main())
