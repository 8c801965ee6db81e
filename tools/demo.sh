#!/usr/bin/env bash
# Installs what is missing, builds Ekman, regrids a made-up ocean to a 1-degree grid and draws both.
# Then runs the coupled ocean and atmosphere of testcases/examples for a year, and draws that.
#
# Usage: tools/demo.sh [CMAKE_ARGUMENT...]
# EKMAN_BUILD_DIR names another folder to build in than build/.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${EKMAN_BUILD_DIR:-$root/build}
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
install_packages "${BUILD_PACKAGES[@]}"

# The tests need CUnit, so they are left out unless a build exists and can have them.
# tools/test.sh turns them on again.
if [[ ! -f $build/CMakeCache.txt ]] || ! pkg-config --exists cunit; then
    set -- -DBUILD_TESTING=OFF "$@"
fi
cmake -S "$root" -B "$build" "$@"
cmake --build "$build" --parallel "$cores" --target demo_programs

build=$(cd "$build" && pwd)
PATH=$build/bin:$PATH
mkdir -p "$build/demo"
cd "$build/demo"

show_and_run() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show_and_run demo_input tos_tripolar.nc
show_and_run ekman regrid tos_tripolar.nc -o tos_1deg.nc --to r360x180
show_and_run ekman plot tos_tripolar.nc tos --at time=7 -o tos_tripolar.png
show_and_run ekman plot tos_1deg.nc tos --at time=7 -o tos_1deg.png

# shellcheck source=tools/open_mpi.sh
source "$root/tools/open_mpi.sh"
mpiexec=$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")

run_coupled_example() (
    mkdir -p coupled
    cd coupled
    cp "$root"/testcases/examples/coupled/*.xml .
    show_and_run "$mpiexec" -n 2 coupled_ocean : -n 1 coupled_atmosphere : -n 1 ekman server
    show_and_run ekman plot ocean_monthly.nc sst --at time=7 -o sst_august.png
    show_and_run ekman plot ocean_monthly.nc ice_fraction --at time=8 -o ice_september.png
    show_and_run ekman plot ocean_monthly.nc heat_flux --at time=11 -o heat_flux_december.png
    show_and_run ekman plot atmosphere_monthly.nc temperature --at time=11 -o air_december.png
)

if [[ -x $build/bin/coupled_ocean ]]; then
    run_coupled_example
    coupled="The coupled year's monthly means, with maps of them, are in $PWD/coupled."
else
    coupled="The coupled example was left out, because this build has no Fortran."
fi

cat <<END

The input and the result, each with a map of its August:
  $PWD/tos_tripolar.nc
  $PWD/tos_tripolar.png
  $PWD/tos_1deg.nc
  $PWD/tos_1deg.png
$coupled
The program is $build/bin/ekman.
END
