#!/usr/bin/env python3
"""Compiles message passing in every ordering, scope and address space of LLVM's memory model, and checks that
rocm-asm-opt finds no error in it and keeps what each sequence means: the order of a flag and its data, and the
waits between them. Usage: memory_model.py TOOL [CHIP...]"""

import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CHIPS = ("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1250")
SCOPES = ("wavefront", "workgroup", "workgroup-one-as", "agent", "")
SPACES = (0, 1, 3)  # generic, global, LDS
# The offsets by which the accesses are known in assembly.
FLAG, DATA = 1000, 2000
# A release and its acquire. $P is the flag, and $S the scope.
FORMS = {
    "acquire": ("store atomic i32 %i, $P $S release, align 4", "%r = load atomic i32, $P $S acquire, align 4"),
    "seq_cst": ("store atomic i32 %i, $P $S seq_cst, align 4", "%r = load atomic i32, $P $S seq_cst, align 4"),
    "fence": (
        "fence $S release\nstore atomic i32 %i, $P $S monotonic, align 4",
        "%r = load atomic i32, $P $S monotonic, align 4\nfence $S acquire",
    ),
    "acq_rel": ("%w = atomicrmw xchg $P, i32 %i $S acq_rel", "%r = atomicrmw xchg $P, i32 0 $S acq_rel"),
}


def loop(name: str, flag_space: int, data_space: int, body: str) -> str:
    """The body is followed by work that stalls on it, so that any freedom is worth taking."""
    return f"""{name}:
%i = phi i32 [0, %entry], [%next, %{name}]
%sum = phi i32 [0, %entry], [%total, %{name}]
%f = getelementptr inbounds i32, ptr addrspace({flag_space}) %flags, i32 %lane
%flag = getelementptr inbounds i8, ptr addrspace({flag_space}) %f, i32 {FLAG}
%index = and i32 %sum, 255
%d = getelementptr inbounds i32, ptr addrspace({data_space}) %values, i32 {"%index" if name == "sender" else "%lane"}
%data = getelementptr inbounds i8, ptr addrspace({data_space}) %d, i32 {DATA}
{body}
%product = mul i32 %v, %r
%total = add i32 %sum, %product
%next = add i32 %i, 1
%more = icmp slt i32 %next, %n
br i1 %more, label %{name}, label %{name}.end
{name}.end:
store i32 %total, ptr addrspace(1) %out
ret void
"""


def kernels() -> Iterator[str]:
    for number, (form, scope, flag_space, data_space, sender_writes) in enumerate(
        itertools.product(FORMS.values(), SCOPES, SPACES, SPACES, (True, False))
    ):
        release, acquire = (
            text.replace("$P", f"ptr addrspace({flag_space}) %flag").replace("$S", f'syncscope("{scope}")')
            for text in form
        )
        read = f"%v = load i32, ptr addrspace({data_space}) %data"
        write = f"store i32 %i, ptr addrspace({data_space}) %data\n%v = add i32 %i, 7"
        sender = loop(
            "sender", flag_space, data_space, f"{write if sender_writes else read}\n{release}\n%r = add i32 %i, 3"
        )
        receiver = loop("receiver", flag_space, data_space, f"{acquire}\n{read if sender_writes else write}")
        own_names = r"%(i|next|sum|total|f|flag|index|d|data|v|r|product|more)\b"
        renamed = re.sub(own_names, r"\g<0>.r", receiver)
        yield f"""define amdgpu_kernel void @k{number}(ptr addrspace({flag_space}) %flags,
    ptr addrspace({data_space}) %values, ptr addrspace(1) %out, i32 %n, i1 %sends) {{
entry:
%lane = call i32 @llvm.amdgcn.workitem.id.x()
br i1 %sends, label %sender, label %receiver
{sender}{renamed}}}
"""


def counters_of(access: str, chip: str) -> set[str]:
    lds = {"dscnt" if chip == "gfx1250" else "lgkmcnt"}
    returns = "_load" in access or "RETURN" in access
    memory = {"vmcnt" if chip != "gfx1250" else "loadcnt" if returns else "storecnt"}
    return lds if access.startswith("ds_") else lds | memory if access.startswith("flat_") else memory


def meanings(assembly: str, chip: str) -> list[tuple[str, str, set[str]]]:
    """Each flag and its data in their order, with the counters of the first that are waited on in between."""
    found = []
    first: str | None = None
    waited: set[str] = set()
    for line in assembly.splitlines():
        code = " ".join(re.split(";|//", line)[0].split())
        if code.endswith(":") or code.startswith("s_cbranch"):
            first = None
        elif code.startswith("s_wait"):
            waited |= set(re.findall("(?:vm|lgkm|load|store|ds)cnt", code))
        elif re.search(f"offset:({FLAG}|{DATA})", code):
            if first:
                # A queue serves its accesses in order, except in gfx1250's global memory.
                in_order = counters_of(code, chip) & {"lgkmcnt", "dscnt", "vmcnt"}
                one_queue = "flat_" not in first + code or first.startswith("flat_")
                found.append((first, code, waited & counters_of(first, chip) - (in_order if one_queue else set())))
            first, waited = code, set()
    return found


def check_chip(tool: str, chip: str, folder: Path) -> list[str]:
    source = folder / f"{chip}.s"
    subprocess.run(
        ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-o", source],
        input="".join(kernels()),
        text=True,
        check=True,
    )
    checked = subprocess.run([tool, "--check", source], capture_output=True, text=True, check=False)
    faults = [line for line in checked.stdout.splitlines() if "error:" in line]
    optimized = subprocess.run([tool, "-q", source], stdout=subprocess.PIPE, text=True, check=True).stdout
    before, after = meanings(source.read_text(), chip), meanings(optimized, chip)
    if len(before) < len(list(kernels())) or len(after) != len(before):
        return [*faults, f"{len(before)} pairs of a flag and its data were found, and {len(after)} in the output"]
    for old, new in zip(before, after):
        if old[:2] != new[:2] or not old[2] <= new[2]:
            faults.append(f"{old} has become {new}")
    print(f"{chip}: {len(before)} sequences, {optimized.count('moved from')} lines moved, {len(faults)} faults")
    return faults


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        faults = [fault for chip in sys.argv[2:] or CHIPS for fault in check_chip(sys.argv[1], chip, Path(folder))]
    print(*faults[:20], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
