#!/usr/bin/env bash
# Runs a command as CTest runs every test: with Open MPI's settings and a TMPDIR of its own.
#
# Usage: testcases/support/run_test.sh COMMAND [ARGUMENT...]
set -euo pipefail

# shellcheck source=tools/open_mpi.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/open_mpi.sh"

# Open MPI's launchers race to make and remove their session folder if they share a TMPDIR. The
# name is short and outside the build folder, because the path of a socket has at most 107 bytes.
TMPDIR=$(mktemp -d "${TMPDIR:-/tmp}/ekman-XXXXXX")
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

"$@"
