# shellcheck shell=bash
# The system packages that Ekman needs, by their Debian names. Other scripts source this one.

# shellcheck disable=SC2034 # the scripts that source this one use them
BUILD_PACKAGES=(build-essential cmake pkg-config libopenmpi-dev openmpi-bin libnetcdf-mpi-dev
    libhdf5-openmpi-dev libdeflate-dev libxxhash-dev libpng-dev libproj-dev libxml2-dev gfortran)
# shellcheck disable=SC2034
TEST_PACKAGES=(libcunit1-dev libsimgrid-dev netcdf-bin python3-netcdf4 time)

# install_packages NAME...
# Installs those that are missing, on Debian and Ubuntu. Elsewhere it lists them and goes on.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This system has no apt-get. Going on, as if it had its equivalents of: $*" >&2
        return 0
    fi

    local name missing=()
    for name in "$@"; do
        if [[ $(dpkg-query --show --showformat '${Status}' "$name" 2>/dev/null) != *"ok installed"* ]]
        then
            missing+=("$name")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return 0
    fi

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable source fails an update, though the packages may come from another.
    "${apt[@]}" update || true
    "${apt[@]}" install --no-install-recommends "${missing[@]}"
}
