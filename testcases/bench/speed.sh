#!/usr/bin/env bash
# Runs the benchmarks, or those that are named, and prints the figures of docs/performance.md. Where
# CDO or ESMF is installed, it runs beside Ekman. Needs a build with its tests, GNU time, two idle
# cores, 6 GB of memory and 3 GB of disk. The simulation is that of docs/scale.md, and the slowest;
# $RANKS names other numbers of ranks for it.
#
# Usage: testcases/bench/speed.sh [-b BUILD_FOLDER] [BENCHMARK...]
# A BENCHMARK is regrid, kernel, growth, output, servers, coupling or simulation.
set -euo pipefail

scripts=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=build
if [[ ${1:-} == -b ]]; then
    build=${2:?-b needs a build folder}
    shift 2
fi
programs=$(realpath "$build/bin")
simulator=$(realpath "$build")/testcases/scale/scale.so

declare -A titles=(
    [regrid]="Whole regridding jobs"
    [kernel]="Applying weights, as a share of the memory's bandwidth"
    [growth]="More ranks, and more cells"
    [output]="Model output"
    [servers]="I/O servers"
    [coupling]="Coupling"
    [simulation]="Thousands of ranks, under SimGrid"
)
(($# > 0)) || set -- regrid kernel growth output servers coupling simulation
for part in "$@"; do
    [[ -v titles[$part] ]] || { echo "no benchmark '$part'; there are: ${!titles[*]}" >&2 && exit 2; }
done

# Runs a program on some ranks, once for each of its modes. Each has one thread, as memcpy does, but
# is not bound to a core, so that CDO has two when it is started from there.
launch() {
    for mode in "${@:3}"; do
        echo "$2 $mode:"
        OMP_NUM_THREADS=1 mpirun --bind-to none -n "$1" "$programs/$2" "$mode" | sed 's/^/    /'
    done
}

simulate() {
    [[ -f $simulator ]] || { echo "This build has no SimGrid." && return; }
    local counts
    for stage in {conservative,bilinear,fill}-{blocks,scattered} channel; do
        counts=(64 256 1024)
        [[ $stage == *-scattered ]] || counts+=(4096)
        [[ -z ${RANKS:-} ]] || read -ra counts <<<"$RANKS"
        "$scripts/../scale/simulate.sh" "$simulator" "$stage" "${counts[@]}" | sed 's/^/    /'
    done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for part in "$@"; do
    printf '## %s\n\n' "${titles[$part]}"
    case $part in
    regrid | growth) "$scripts/$part.sh" "$programs" ;;
    kernel) "$programs/bench_kernel" 2 ;;
    output) launch 1 bench_output native remapped ;;
    servers) launch 2 bench_servers large long ;;
    coupling) "$scripts/coupling.sh" "$programs/bench_coupling" ;;
    simulation) simulate ;;
    esac
    echo
done
