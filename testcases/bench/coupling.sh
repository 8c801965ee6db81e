#!/usr/bin/env bash
# Times a conservative coupling from 1440x720 to 360x180 on 1+1 ranks: its set-up beside `cdo gencon`
# on two threads, and a send plus its receive beside a memcpy of the source. Ekman and CDO take
# turns, and each figure is the median of the rounds. Needs cdo, GNU time and two idle cores.
#
# Usage: testcases/bench/coupling.sh [BENCH_COUPLING_PROGRAM]
set -euo pipefail

program=$(realpath "${1:-build/bin/bench_coupling}")
xml=$(realpath "$(dirname "${BASH_SOURCE[0]}")/coupling.xml")
source=r1440x720
target=r360x180
rounds=7
steps=101

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cdo -s -f nc "const,1,$source" source.nc
for ((round = 0; round < rounds; round++)); do
    OMP_NUM_THREADS=1 mpirun -n 2 "$program" "$xml" $source $target $steps >>ekman.txt
    env time -f %e -a -o cdo.txt cdo -s -P 2 "gencon,$target" source.nc weights.nc
done

# Prints the median of an awk expression over a file's lines.
median() {
    awk "{ print $1 }" "$2" | sort -g | sed -n "$(((rounds + 1) / 2))p"
}

# shellcheck disable=SC2016 # the dollars are awk's
{
    paste ekman.txt cdo.txt >times.txt
    echo "| From \`$source\` to \`$target\` | Ekman | Beside | Ratio |"
    echo "| --- | --- | --- | --- |"
    printf '| Set-up | %.3f s | `cdo gencon`, %.2f s | %.2f |\n' \
        "$(median '$1' times.txt)" "$(median '$4' times.txt)" "$(median '$1 / $4' times.txt)"
    printf '| A send and its receive | %.2f ms | `memcpy`, %.2f ms | %.1f |\n' \
        "$(median '1000 * $2' times.txt)" "$(median '1000 * $3' times.txt)" \
        "$(median '$2 / $3' times.txt)"
}
