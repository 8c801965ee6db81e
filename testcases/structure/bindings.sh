#!/usr/bin/env bash
# Shows that the Fortran library calls every function that the public headers declare.
# Usage: bindings.sh FORTRAN_LIBRARY LIB_FOLDER
set -euo pipefail

declared=$(cat "$2"/include/ekman/*.h | grep -v '^#' | tr '\n' ' ' | grep -oE 'EKMAN_API [^(;]*\(' |
    grep -oE '[a-z0-9_]+\($' | tr -d '(' | sort)
bound=$(nm --dynamic --undefined-only "$1" | grep -oE ' ekman_[a-z0-9_]+' | tr -d ' ' | sort)
diff --unified=0 --label declared --label bound <(echo "$declared") <(echo "$bound")
