#!/usr/bin/env bash
# Installs what is missing, builds Ekman and runs every test.
#
# Usage: tools/test.sh [CMAKE_ARGUMENT...]
# EKMAN_BUILD_DIR names another folder to build in than build/.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${EKMAN_BUILD_DIR:-$root/build}
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"

cmake -S "$root" -B "$build" -DBUILD_TESTING=ON "$@"
cmake --build "$build" --parallel "$cores"
cd "$build"

ctest --output-on-failure --no-tests=error --parallel "$cores"
