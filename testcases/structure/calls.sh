#!/usr/bin/env bash
# Shows that calls between the library's source files run one way, so that they form no circle.
# Usage: calls.sh "OBJECT_FILE;OBJECT_FILE;..."
set -euo pipefail

# Prints "caller callee" for each symbol that one object file needs and another defines.
list_calls() {
    nm --portability --print-file-name --extern-only "$@" | sed 's|^.*\.dir/||' | awk '
        $3 == "U" { needs[$1 " " $2] }
        $3 != "U" { home[$2] = $1 }
        END {
            for (need in needs) {
                split(need, part, " ")
                if (part[2] in home) print part[1], home[part[2]]
            }
        }'
}

IFS=';' read -ra objects <<<"$1"
calls=$(list_calls "${objects[@]}")
if [[ -z $calls ]]; then
    echo "The object files call nothing in each other, so they cannot be the library's."
    exit 1
fi

# tsort names the files of each circle, and fails.
tsort <<<"$calls" >/dev/null
