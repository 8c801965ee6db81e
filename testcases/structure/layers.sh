#!/usr/bin/env bash
# Shows that a folder includes only itself and the folders below it, that the public headers include
# no others, and that only io/ uses NetCDF and HDF5.
# Usage: layers.sh LIB_FOLDER LAYER...    (from the bottom up)
set -euo pipefail
cd "$1"
shift
status=0

# Reports each quoted include in a folder's own files whose path does not match a pattern.
check_includes() {
    if find "$1" -maxdepth 1 -type f -exec grep -HnE '^ *# *include *"' {} + |
        grep -vE "include *\"($2)\""; then
        echo "$1/ may not include the above"
        status=1
    fi
}

check_includes include/ekman '[a-z_]+\.h'

allowed=ekman
for layer in "$@"; do
    allowed+="|$layer"
    check_includes "$layer" "($allowed)/[a-z0-9_]+\.h"
done

for folder in $(find . -name '*.[ch]' -printf '%h\n' | sort -u); do
    if [[ " include/ekman $* " != *" ${folder#./} "* ]]; then
        echo "${folder#./}/ is not among the layers"
        status=1
    fi
done

if grep -rnE '^ *# *include *[<"](netcdf|hdf5|H5)[A-Za-z_]*\.h' . --exclude-dir=io; then
    echo "Only io/ may include NetCDF's and HDF5's headers"
    status=1
fi
exit "$status"
