# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, says so, and leaves qcdfr in .venv.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

say() { echo "qcdfr setup: $*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
# shellcheck disable=SC2086 # CC may hold flags
compiles() { printf '%s\n' "$1" | ${CC:-cc} -fopenmp -fsyntax-only -x c - 2>/dev/null; }
has_header() {
    compiles "#include <$1>" && return
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:${HDF5_ROOT:-}"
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

is_administrator() { [[ " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]]; }

# Sets `missing` to those Debian packages that are still absent after trying to install them.
try_installing() {
    local package sudo=()
    missing=()
    for package; do is_present "$package" || missing+=("$package"); done
    ((${#missing[@]})) && has apt-get && [[ -z ${QCDFR_NO_INSTALL:-} ]] || return 0
    if ((EUID)); then
        # A user of a shared machine must not be asked for a password that sudo would then refuse.
        has sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && is_administrator; }; } || return 0
        sudo=(sudo)
    fi
    say "installing ${missing[*]}"
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update </dev/null >&2 || true
    if "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null; then
        missing=()
    fi
}

# give_up CAUSE
give_up() {
    say "$1"
    cat >&2 <<END
These are the ways forward; docs/install.md has the details.
  With root:        install the missing packages, and run this again.
  With conda:       conda env create -f $(printf %q "$root/environment.yml") && conda activate qcdfr
  With modules:     load a C compiler, a serial HDF5, jansson, Python and, if you like, MPI.
  Without internet: bring the Python packages along, or copy a static runner from another machine.
END
    exit 1
}

need() {
    try_installing "$@"
    ((${#missing[@]} == 0)) || give_up "not found, and cannot be installed: ${missing[*]}"
}

# want CONSEQUENCE PACKAGE...
want() {
    try_installing "${@:2}"
    ((${#missing[@]} == 0)) || say "without ${missing[*]}, $1"
}

want_crypto() {
    want "the constant-time library has no PRF, hash or encryption" libssl-dev libsodium-dev
}

find_uv() {
    uv=$root/.venv-uv/bin/uv
    [[ -x $uv ]] && return
    # The link keeps it at hand when its conda environment or module is not loaded.
    uv --version >/dev/null 2>&1 && mkdir -p "${uv%/*}" && ln -sf "$(command -v uv)" "$uv" && return
    need python3-venv
    say "installing uv in .venv-uv"
    python3 -m venv --clear "$root/.venv-uv" && "$root/.venv-uv/bin/pip" install --quiet uv && return
    give_up "cannot install uv, for which pip must reach a package index"
}

# sync_venv MPI_COMPILER [UV_SYNC_FLAG...]. uv rebuilds when the sources or that compiler change.
sync_venv() {
    QCDFR_MPI_COMPILER=$1 UV_PROJECT_ENVIRONMENT=$root/.venv UV_SYSTEM_CERTS=${UV_SYSTEM_CERTS:-true} \
        "$uv" sync --quiet --project "$root" --frozen --inexact --extra attacks --compile-bytecode "${@:2}"
}

install_qcdfr() {
    local not_found='' mpicc built_with='' record=$root/.venv/mpi-compiler
    # Only once: later commands start faster, and nobody is asked again for MPI.
    if [[ ! -x $root/.venv/bin/qcdfr ]]; then
        # The build looks in more places than these checks do, and pip can supply CMake.
        try_installing build-essential cmake libhdf5-dev libjansson-dev
        not_found=${missing[*]}
        compiles '#include <omp.h>' || give_up "no C compiler with OpenMP was found (build-essential)"
        want "qcdfr runs on threads and shards, not over MPI" libopenmpi-dev openmpi-bin
        want_crypto
        find_uv
        say "building qcdfr and installing its libraries in .venv, which takes a few minutes"
    else
        find_uv
    fi
    mpicc=$(command -v mpicc || true)
    [[ -f $record ]] && built_with=$(<"$record")
    if [[ $built_with && $built_with != "$mpicc" ]]; then
        # A shell without the modules must not replace the runners that queued jobs will start.
        sync_venv "$built_with" --check "$@" 2>/dev/null && return
        say "qcdfr must be updated, but it was built with $built_with, which is not in use now."
        say "Load its modules or its conda environment, or delete .venv to build with what is here."
        exit 1
    fi
    sync_venv "$mpicc" "$@" || give_up "the build failed${not_found:+; not found: $not_found}"
    [[ $built_with == "$mpicc" ]] || echo "$mpicc" >"$record"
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
