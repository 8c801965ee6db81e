#!/usr/bin/env bash
# Shows that includes only run down the layers, and that the public headers include none of them.
# Usage: layers.sh LIB_FOLDER LAYER...    (from the bottom up)
set -euo pipefail
cd "$1"
shift
status=0

# Reports each quoted include in a folder whose path does not match a pattern.
check_includes() {
    if grep -rnE '^ *# *include *"' "$1" | grep -vE "include *\"($2)\""; then
        echo "$1/ may not include the above"
        status=1
    fi
}

check_includes include '[a-z_]+\.h'

allowed=ekman
for layer in "$@"; do
    allowed+="|$layer"
    if [[ -d $layer ]]; then
        check_includes "$layer" "($allowed)/[a-z0-9_]+\.h"
    fi
done

for folder in */; do
    if [[ " include $* " != *" ${folder%/} "* ]]; then
        echo "$folder is not among the layers"
        status=1
    fi
done
exit "$status"
