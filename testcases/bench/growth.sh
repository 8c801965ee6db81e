#!/usr/bin/env bash
# How the cost of a plan, grids and weights included, grows with the cells and falls with the ranks.
# Each figure is from the fastest of three runs, with one thread on each rank. Needs 6 GB of memory.
#
# Usage: testcases/bench/growth.sh [FOLDER_OF_PROGRAMS]
set -euo pipefail

programs=$(realpath "${1:-build/bin}")

# Prints the seconds in all, those for the weights alone, and the megabytes of the largest rank.
measure() {
    for _ in 1 2 3; do
        mpirun -n "$1" "$programs/bench_weights" "${@:2}" || exit
    done | awk '{ print $1 + $2 + $3, $2, $4 }' | sort -g | sed -n 1p
}

share() {
    local one two
    one=$(measure 1 "$@")
    two=$(measure 2 "$@")
    awk -v job="$1, \`$2\` to \`$3\`" '{
        printf "| %s | %.2f s, %d MB | %.2f s, %d MB | %.2f | %.2f |\n",
            job, $1, $3, $4, $6, $1 / $4, $2 / $5 }' <<<"$one $two"
}

# Takes a method, a small pair of grids, a large pair, and how many times the cells that has.
grow() {
    local small large
    small=$(measure 1 "$1" "$2" "$3")
    large=$(measure 1 "$1" "$4" "$5")
    awk -v job="$1, \`$2\` to \`$3\`, then \`$4\` to \`$5\`" -v cells="$6" '{
        printf "| %s | %.2f s, %d MB | %.2f s, %d MB | %.1f | %.1f |\n",
            job, $1, $3, $4, $6, $4 / $1 * 10 / cells, $6 / $3 * 10 / cells }' <<<"$small $large"
}

echo "| Job | One rank | Two ranks | Speed-up | Of the weights alone |"
echo "| --- | --- | --- | --- | --- |"
share conservative r3600x1800 r360x180
share conservative tripolar1440x1020 r720x360
share conservative ico8 r720x360
share conservative tripolar1440x1020 c192
share bilinear tripolar1440x1020 r1440x720
share nearest ico8 r1440x720

echo
echo "| Job | Small | Large | Time for ten times the cells | Memory |"
echo "| --- | --- | --- | --- | --- |"
grow conservative r1728x864 r360x180 r5464x2732 r1138x570 10
grow conservative tripolar1440x1020 r720x360 tripolar4554x3226 r2276x1138 10
grow conservative tripolar1440x1020 c192 tripolar4554x3226 c607 10
grow bilinear tripolar1440x1020 r1440x720 tripolar4554x3226 r4554x2276 10
grow nearest c500 r1440x720 c1581 r4554x2276 10
grow conservative c24 r1728x864 c24 r5464x2732 10
grow conservative r72x36 c500 r72x36 c1581 10
grow conservative c24 c500 c24 c1581 10
grow conservative c500 eur-11 c1581 eur-11 10
grow conservative r1728x864 eur-11 r5464x2732 eur-11 10
grow conservative r1440x720 hp256 r5760x2880 hp1024 16
grow conservative hp256 r1440x720 hp1024 r5760x2880 16
