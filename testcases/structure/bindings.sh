#!/usr/bin/env bash
# Shows that the Fortran library calls every function that the public headers declare, and that its
# constants are theirs.
# Usage: bindings.sh FORTRAN_LIBRARY LIB_FOLDER
set -euo pipefail

declared=$(cat "$2"/include/ekman/*.h | grep -v '^#' | tr '\n' ' ' | grep -oE 'EKMAN_API [^(;]*\(' |
    grep -oE '[a-z0-9_]+\($' | tr -d '(' | sort)
bound=$(nm --dynamic --undefined-only "$1" | grep -oE ' ekman_[a-z0-9_]+' | tr -d ' ' | sort)
diff --unified=0 --label declared --label bound <(echo "$declared") <(echo "$bound")

in_c=$(grep -ohE '^ +EKMAN_[A-Z0-9_]+ = [0-9]+' "$2"/include/ekman/*.h |
    awk '{ print tolower($1), $3 }' | sort)
in_fortran=$(awk '$1 == "enumerator" { print $3, $5 }' "$2"/fortran/*.f90 | sort)
diff --unified=0 --label C --label Fortran <(echo "$in_c") <(echo "$in_fortran")
