#!/bin/sh
# Fails if a schedule differs from the one in DIR/expected, or if a gap or unread code is left in a kernel.
# Usage: check-kernels.sh DIR [OPTION...]
# Give --update to accept the new schedules, and commit them. Findings also go to $REPORT, as SARIF.
set -eu
folder=${1:?usage: check-kernels.sh DIR [OPTION...]}
shift
: "${ASM_OPT:=rocm-asm-opt}" "${REPORT:=rocm-asm-opt.sarif}"

"$ASM_OPT" -j0 -I"$folder" "$folder"/*.s --expect "$folder/expected/" --werror --report-file "$REPORT" "$@"
