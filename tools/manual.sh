#!/usr/bin/env bash
# Makes the man page from the program's own help, so that the two cannot differ.
# Usage: manual.sh PROGRAM PAGE
set -euo pipefail

program=$1

# Prints its input as it stands: nothing in it may act as a request to roff.
verbatim() {
    echo .nf
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/'
    echo .fi
}

{
    echo ".TH EKMAN 1 \"\" \"$("$program" --version)\""
    echo .SH NAME
    echo 'ekman \- move climate-model fields between grids, models and files'
    echo .SH SYNOPSIS
    "$program" --help | verbatim
    for command in $("$program" --help | awk '/^  [a-z]/ { print $1 }'); do
        echo ".SH \"EKMAN ${command^^}\""
        "$program" "$command" --help | verbatim
    done
    echo '.SH "SEE ALSO"'
    echo 'The manual, in share/doc/Ekman under the same prefix.'
} >"$2"
