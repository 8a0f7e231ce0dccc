# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, says so, and leaves qcdfr in .venv.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

say() { echo "qcdfr setup: $*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
compiles() { has cc && printf '%s\n' "$1" | cc -fopenmp -fsyntax-only -x c - 2>/dev/null; }
has_header() {
    compiles "#include <$1>" && return
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
    for prefix in "${prefixes[@]}"; do [[ -f $prefix/include/$1 ]] && return; done
    return 1
}

is_present() {
    case $1 in
    build-essential) compiles '#include <omp.h>' && has make ;;
    cmake) has cmake ;;
    libhdf5-dev) has h5cc || has_header hdf5.h || has_header hdf5/serial/hdf5.h ;;
    libjansson-dev) has_header jansson.h ;;
    libcmocka-dev) has_header cmocka.h || [[ -f /usr/include/cmocka.h ]] ;;
    libssl-dev) has_header openssl/evp.h ;;
    libsodium-dev) has_header sodium.h ;;
    libopenmpi-dev) has mpicc && [[ ! -f /usr/bin/mpicc.openmpi || -f /usr/lib/$(uname -m)-linux-gnu/libmpi.so ]] ;;
    openmpi-bin) has mpiexec ;;
    python3-venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
    *) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
    esac
}

# Sets `missing` to those Debian packages that are still absent after trying to install them.
try_installing() {
    local package sudo=()
    missing=()
    for package; do is_present "$package" || missing+=("$package"); done
    ((${#missing[@]})) && has apt-get && [[ -z ${QCDFR_NO_INSTALL:-} ]] || return 0
    if ((EUID)); then
        has sudo && { sudo -n true 2>/dev/null || [[ -t 0 ]]; } || return 0
        sudo=(sudo)
    fi
    say "installing ${missing[*]}"
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update </dev/null >&2 || true
    if "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null; then
        missing=()
    fi
}

need() {
    try_installing "$@"
    ((${#missing[@]})) || return 0
    say "cannot install: ${missing[*]}"
    say "install them with apt-get, or on a cluster load modules for a C compiler with OpenMP,"
    say "CMake, HDF5, jansson and Python (CMAKE_PREFIX_PATH names folders of your own)"
    exit 1
}

# want CONSEQUENCE PACKAGE...
want() {
    try_installing "${@:2}"
    ((${#missing[@]} == 0)) || say "without ${missing[*]}, $1"
}

want_crypto() {
    want "the constant-time toolbox has no PRF, hash or encryption" libssl-dev libsodium-dev
}

find_uv() {
    uv=$root/.venv-uv/bin/uv
    if [[ ! -x $uv ]] && uv --version >/dev/null 2>&1; then uv=uv; fi
    has "$uv" && return
    need python3-venv
    say "installing uv in .venv-uv"
    python3 -m venv --clear "$root/.venv-uv" && "$root/.venv-uv/bin/pip" install --quiet uv && return
    say "cannot install uv: pip needs to reach a package index. Or put a uv of your own on PATH"
    exit 1
}

install_qcdfr() {
    # Only once: later commands start faster, and nobody is asked again for MPI.
    if [[ ! -x $root/.venv/bin/qcdfr ]]; then
        need build-essential cmake libhdf5-dev libjansson-dev
        want "qcdfr runs on threads and shards, not over MPI" libopenmpi-dev openmpi-bin
        want_crypto
        find_uv
        say "building qcdfr and installing its libraries in .venv, which takes a few minutes"
    else
        find_uv
    fi
    # uv rebuilds when QCDFR_MPI_COMPILER changes, as it does when MPI appears.
    QCDFR_MPI_COMPILER=$(command -v mpicc || true) UV_PROJECT_ENVIRONMENT=$root/.venv \
        UV_SYSTEM_CERTS=${UV_SYSTEM_CERTS:-true} \
        "$uv" sync --quiet --project "$root" --frozen --inexact --compile-bytecode "$@" && return
    say "the build failed; docs/install.md lists what it needs"
    exit 1
}

# set_up [UV_SYNC_FLAG...]
# shellcheck disable=SC2120 # the flags are optional
set_up() {
    {
        # Two commands at once take turns. Where the file system has no locks, uv's own must do.
        flock 9 2>/dev/null || true
        install_qcdfr "$@" 9<&-
    } 9<"$root/scripts/setup.sh" >&2
    export PATH=$root/.venv/bin:$PATH
}
