#!/usr/bin/env bash
# Shows that the shared library exports exactly the functions that the public headers declare.
# Usage: exports.sh LIBRARY HEADER_FOLDER
set -euo pipefail

declared=$(cat "$2"/*.h | grep -v '^#' | tr '\n' ' ' | grep -oE 'EKMAN_API [^(;]*\(' |
    grep -oE '[a-z0-9_]+\($' | tr -d '(' | sort)
exported=$(nm --dynamic --defined-only "$1" | awk '{ print $3 }' | sort)

diff --unified=0 --label declared --label exported <(echo "$declared") <(echo "$exported")
