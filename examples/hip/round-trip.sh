#!/bin/sh
# HIP to assembly, through rocm-asm-opt, to a code object for hipModuleLoad.
# Usage: round-trip.sh KERNEL.hip OUTPUT_DIR
# With ROCm installed, set HIP_FLAGS= to use its headers and device libraries.
set -eu
source=${1:?usage: round-trip.sh KERNEL.hip OUTPUT_DIR}
folder=${2:?usage: round-trip.sh KERNEL.hip OUTPUT_DIR}
: "${ASM_OPT:=rocm-asm-opt}" "${CLANG:=clang-22}" "${MCPU:=gfx942}" "${HIP_FLAGS=-nogpuinc -nogpulib}"
stem=$folder/$(basename "$source" .hip)

mkdir -p "$folder"
# shellcheck disable=SC2086
"$CLANG" -x hip --offload-arch="$MCPU" --cuda-device-only $HIP_FLAGS -O3 -S "$source" -o "$stem.s"
"$ASM_OPT" "$stem.s" -o "$stem.opt.s"
"$CLANG" -x assembler --target=amdgcn-amd-amdhsa -mcpu="$MCPU" "$stem.opt.s" -o "$stem.co"
