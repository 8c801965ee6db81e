#!/usr/bin/env bash
# Times whole regridding jobs on two cores, beside whichever of CDO and ESMF is installed. Each
# figure is from the fastest of some runs. ESMF only computes and writes the weights.
# Needs GNU time and about 3 GB of disk. $CDO and $ESMF name other programs, or none if empty.
#
# Usage: testcases/bench/regrid.sh [FOLDER_OF_PROGRAMS]
set -euo pipefail

programs=$(realpath "${1:-build/bin}")
cdo=$(command -v "${CDO-cdo}" || true)
esmf=$(command -v "${ESMF-ESMF_RegridWeightGen}" || true)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Prints seconds and kilobytes. Runs a command three times, or less once that has taken 20 seconds.
measure() {
    local deadline=$((SECONDS + 20))
    rm -f usage.txt
    for ((round = 0; round < 3 && SECONDS < deadline; round++)); do
        rm -f out.nc
        env time -f '%e %M' -a -o usage.txt "$@" >messages.txt 2>&1 || {
            echo "$1 failed: $(tail -n 1 messages.txt)" >&2
            echo failed
            return
        }
    done
    sort -n usage.txt | head -n 1
}

# Prints a row from the job, and the measures of Ekman, CDO and ESMF; an empty one was not run.
report() {
    awk -v job="$1" -v measures="$2,$3,$4" 'BEGIN {
        printf "| %s |", job
        split(measures, each, ",")
        for (k = 1; k <= 3; k++) {
            if (split(each[k], figures, " ") < 2) {
                printf " %s |", each[k] == "" ? "-" : each[k]
                continue
            }
            own = k == 1 ? figures[1] : own
            printf " %.2f s, %d MB", figures[1], figures[2] / 1024
            printf k == 1 ? " |" : ": %.1f times |", figures[1] / own
        }
        print ""
    }'
}

ekman() {
    local result
    result=$(measure "$programs/ekman" regrid "$@" -o out.nc --threads 2)
    [[ $result != failed ]] && echo "$result"
}

cdo() {
    [[ -z $cdo ]] || measure "$cdo" -s -P 2 "$@" out.nc
}

# A build of ESMF without MPI would do the whole job on each rank. One with it may bring its own.
esmf() {
    [[ -n $esmf ]] || return 0
    local launch=()
    if [[ $(ldd "$esmf") == *libmpi* ]]; then
        launch=("$(PATH=${esmf%/*}:$PATH command -v mpirun)" -n 2)
    fi
    "$programs/ekman" grid "$2" --layout scrip -o source.scrip.nc --quiet
    "$programs/ekman" grid "$3" --layout scrip -o target.scrip.nc --quiet
    measure "${launch[@]}" "$esmf" -m "$1" -s source.scrip.nc -d target.scrip.nc -w out.nc \
        --ignore_unmapped --ignore_degenerate --no_log --netcdf4 --weight_only
}

# The field is the grid's `cell_area`.
race() {
    local method=$1 source=$2 target=$3 ours
    local -A operators=([conservative]=remapcon [bilinear]=remapbil [nearest]=remapnn)
    local -A esmf_methods=([conservative]=conserve [bilinear]=bilinear [nearest]=neareststod)
    for grid in "$source" "$target"; do
        [[ -f $grid.nc ]] || "$programs/ekman" grid "$grid" -o "$grid.nc" --quiet
    done
    ours=$(ekman "$source.nc" --to "$target.nc" --method "$method")
    report "$method, \`$source\` to \`$target\`" "$ours" \
        "$(cdo "${operators[$method]},$target.nc" "$source.nc")" \
        "$(esmf "${esmf_methods[$method]}" "$source" "$target")"
}

make_fields() {
    "$programs/ekman" grid "$2" -o "$1.nc" --quiet
    "$programs/bench_fields" "$1" "$1.nc" "$3" "$4"
}

echo "| Job | Ekman | CDO | ESMF |"
echo "| --- | --- | --- | --- |"
race conservative r3600x1800 r360x180
race conservative tripolar1440x1020 r720x360
race conservative ico8 r720x360
race conservative tripolar1440x1020 c192
race bilinear tripolar1440x1020 r1440x720
race nearest ico8 r1440x720

make_fields atmosphere r1440x720 8 37
"$programs/ekman" weights --from atmosphere.nc --to r360x180.nc -o ours.nc --quiet
[[ -z $cdo ]] || "$cdo" -s gencon,r360x180.nc r1440x720.nc theirs.nc
ours=$(ekman atmosphere.nc --to r360x180.nc --weights ours.nc)
report "saved weights, 296 slices (1.2 GB), \`r1440x720\` to \`r360x180\`" "$ours" \
    "$(cdo remap,r360x180.nc,theirs.nc atmosphere.nc)" ""

make_fields ocean tripolar720x510 6 25
ours=$(ekman ocean.nc --to r360x180.nc)
report "conservative, 150 deflated slices with 25 masks, \`tripolar720x510\` to \`r360x180\`" \
    "$ours" "$(cdo remapcon,r360x180.nc ocean.nc)" ""
