#!/usr/bin/env bash
# Times whole regridding jobs beside CDO, two threads each, and prints the table in
# docs/performance.md. Needs cdo and GNU time, about 3 GB of disk, and a few minutes.
#
# Usage: testcases/bench/speed.sh [EKMAN_PROGRAM]
set -euo pipefail

ekman=$(realpath "${1:-build/bin/ekman}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A file with the field `cell_area` on a named grid.
make_input() {
    [[ -f $1.nc ]] || "$ekman" grid "$1" -o "$1.nc" --quiet
}

# Prints the seconds and the kilobytes of the fastest of some runs.
measure() {
    local rounds=$1
    shift
    for ((round = 0; round < rounds; round++)); do
        rm -f out.nc
        env time -f '%e %M' -o usage.txt "$@" 2>messages.txt || { cat messages.txt >&2 && exit 1; }
        cat usage.txt
    done | sort -n | head -n 1
}

report() {
    awk -v job="$1" '{ printf "| %s | %.2f s, %d MB | %.2f s, %d MB | %.1f |\n",
                       job, $1, $2 / 1024, $3, $4 / 1024, $3 / $1 }' <<<"$2 $3"
}

race() {
    local method=$1 operator=$2 source=$3 target=$4
    make_input "$source"
    make_input "$target"
    report "$method, \`$source\` to \`$target\`" \
        "$(measure 2 "$ekman" regrid "$source.nc" --to "$target.nc" --method "$method" -o out.nc --threads 2 --quiet)" \
        "$(measure 2 cdo -s -P 2 "$operator,$target.nc" "$source.nc" out.nc)"
}

echo "| Job | Ekman | CDO | Times CDO's speed |"
echo "| --- | --- | --- | --- |"
race conservative remapcon r3600x1800 r360x180
race conservative remapcon tripolar1440x1020 r720x360
race conservative remapcon ico8 r720x360
race conservative remapcon tripolar1440x1020 c192
race bilinear remapbil tripolar1440x1020 r1440x720
race nearest remapnn ico8 r1440x720

cdo -s -f nc4 -b F32 -settaxis,2000-01-01,00:00:00,1day -duplicate,300 -topo,r1440x720 slices.nc
cdo -s gencon,r360x180 slices.nc theirs.nc
"$ekman" weights --from slices.nc --to r360x180 -o ours.nc --quiet
report "saved weights, 300 slices (1.2 GB) from \`r1440x720\` to \`r360x180\`" \
    "$(measure 2 "$ekman" regrid slices.nc --to r360x180 --weights ours.nc -o out.nc --threads 2 --quiet)" \
    "$(measure 2 cdo -s -P 2 remap,r360x180,theirs.nc slices.nc out.nc)"
