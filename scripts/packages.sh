# shellcheck shell=bash disable=SC2034 # the lists are used by the scripts that source this file
# What gpuline needs, and how it is installed. The names are Debian 12's.

build_packages=(
  g++ cmake ninja-build ccache
  qt6-base-dev qt6-qpa-plugins libgl-dev libqcustomplot-dev fonts-dejavu-core fonts-inter
  libsqlite3-dev libzstd-dev zlib1g-dev libsimdjson-dev nlohmann-json3-dev libcli11-dev libfmt-dev
  libpugixml-dev libprotozero-dev libdw-dev libelf-dev libutfcpp-dev libutf8proc-dev libboost-dev libiberty-dev
  libfast-float-dev libgtest-dev libgmock-dev
)
packaging_packages=(dpkg-dev binutils)
# SQLite's sources are joined by a Tcl script. Without its preloader, Wine now and then finds its addresses taken, and exits with status 1.
windows_packages=(g++-mingw-w64-x86-64-posix libz-mingw-w64-dev clang-19 lld-19 llvm-19 clang-tidy-19 wine wine64 wine64-preloader dpkg-dev make tcl python3)
windows_package_packages=(qt6-base-dev-tools nsis zip unzip xvfb xauth xdotool fonts-wine)
arm_packages=(clang-19 binutils-aarch64-linux-gnu qemu-user qemu-system-arm cpio dpkg-dev make tcl)
arm_conda_packages=(sysroot_linux-aarch64=2.28 libgcc-devel_linux-aarch64=13 libstdcxx-devel_linux-aarch64=13)
macos_wheels=(ziglang==0.14.1)
test_packages=(gfortran xvfb xauth gzip zstd python3 zsh openmpi-bin libopenmpi-dev iproute2 openssh-client "${packaging_packages[@]}")
wheel_packages=(wheel==0.48.0)
python_test_packages=(nvtx==0.2.13 pyarrow==27.0.0 mcp==2.4.1 "${wheel_packages[@]}")
wheel_check_packages=(pandas==3.1.2 polars==2.2.0 duckdb==2.0.1 'dask[dataframe,distributed]==2026.11.0')
# Triton compiles its launchers with the system's compiler and Python's headers.
framework_packages=(python3-dev)
framework_wheels=(
  torch==2.16.0 triton==3.9.0 numpy==2.4.6 numba==0.68.1 numba-cuda==0.30.4 cuda-core==1.3.1 cuda-bindings==13.5.1
  nvidia-nvvm==13.2.86 nvidia-cuda-cccl==13.2.86
)
# Servers are unpacked and never installed, since installing one adds a user, files under /etc and a service.
ssh_server_packages=(openssh-server libwrap0 libnss-wrapper)
slurm_packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2)
lint_packages=(git clang-format-19 clang-tidy-19 shellcheck python3)
picture_packages=(xvfb xauth xdotool imagemagick openmpi-bin libopenmpi-dev)
separate_packages=(clang-19)
fuzz_packages=(clang-19 libclang-rt-19-dev)
consumer_packages=(HolisticTraceAnalysis==0.5.0 nsys-ai==0.3.0 perfetto==0.59.1)
range_peer_packages=(tracy-profiler-client=0.13)
sampler_peer_packages=(py-spy==0.4.4)
python_lint_packages=(ruff==0.8.4 mypy==1.14.0)
# NVIDIA's own wheels. Only their headers are needed to build.
cuda_header_wheels=(
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cuda-cupti==13.0.85 nvidia-nvtx==13.0.85
  nvidia-cuda-profiler-api==13.0.85
)

say() { echo "dev: $*" >&2; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || { say "That needs root, and there is no sudo. Install them as root and run this again."; return 1; }
    sudo "$@"
  fi
}

ensure_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian. If a step fails, install your system's equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  say "Installing with apt-get: ${missing[*]}"
  as_root apt-get update -qq >&2 &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs packages from PyPI into a virtual environment of their own: ensure_python_packages FOLDER SPEC...
ensure_python_packages() {
  local folder=$1
  shift
  [[ -f $folder/installed && $(<"$folder/installed") == "$*" ]] && return
  python3 -c 'import ensurepip' 2>/dev/null || ensure_packages python3 python3-venv ca-certificates || return
  say "Installing with pip into $folder: $*"
  python3 -m venv "$folder" && "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 &&
    echo "$*" >"$folder/installed"
}

# Installs packages from conda-forge into a folder of their own: ensure_conda_packages FOLDER SPEC...
ensure_conda_packages() {
  local folder=$1
  shift
  [[ -f $folder/installed && $(<"$folder/installed") == "$*" ]] && return
  command -v micromamba >/dev/null || { say "Install micromamba, which fetches these from conda-forge: $*"; return 1; }
  say "Installing with micromamba into $folder: $*"
  rm -rf "$folder"
  micromamba create -y -q -p "$folder" -c conda-forge --override-channels "$@" >&2 && echo "$*" >"$folder/installed"
}

# Unpacks Debian packages, and those they need that are not installed, into a folder: unpack_packages FOLDER PACKAGE...
unpack_packages() {
  local folder=$1 needed archive
  shift
  [[ -f $folder/unpacked && $(<"$folder/unpacked") == "$*" ]] && return
  command -v apt-get >/dev/null || { say "This is not Debian, so these cannot be unpacked: $*"; return 1; }
  say "Unpacking into $folder: $*"
  rm -rf "$folder" && mkdir -p "$folder/archives" || return
  download() {
    mapfile -t needed < <(apt-get install --simulate --no-install-recommends "$@" | awk '$1 == "Inst" { print $2 }')
    (cd "$folder/archives" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@" "${needed[@]}")
  }
  # The lists of packages may be missing or out of date.
  download "$@" 2>/dev/null || { as_root apt-get update -qq >&2 && download "$@"; } || return
  for archive in "$folder"/archives/*.deb; do dpkg-deb --extract "$archive" "$folder" || return; done
  rm -r "$folder/archives"
  ln -s "usr/lib/$(gcc -print-multiarch)" "$folder/libraries"
  echo "$*" >"$folder/unpacked"
}

# ensure_test_packages PROJECT
ensure_test_packages() {
  ensure_packages "${build_packages[@]}" "${test_packages[@]}"
  unpack_packages "$1/.deps/sshd" "${ssh_server_packages[@]}" || say "The tests that need an ssh server will skip."
  ensure_python_packages "$1/.deps/test-python" "${python_test_packages[@]}" || say "The tests that need those will skip."
}

# Mirrors the search in cmake/CudaHeaders.cmake. Without headers the build goes on, as the viewer alone.
ensure_cuda_headers() {
  local project=$1 nvcc toolkit
  nvcc=$(command -v nvcc || true)
  for toolkit in "$project/.deps/cuda" "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${nvcc:+$(dirname "$(realpath "$nvcc")")/..}" /usr/local/cuda; do
    [[ -n $toolkit && -f $toolkit/include/nvtx3/nvToolsExtPayload.h ]] || continue
    [[ -f $toolkit/include/cupti.h || -f $toolkit/extras/CUPTI/include/cupti.h ]] || continue
    grep -qs '^#define CUDA_VERSION 13[0-9][0-9][0-9]' "$toolkit/include/cuda.h" && return
  done
  say "No CUDA 13 toolkit was found. Getting its headers from NVIDIA's packages."
  if ensure_python_packages "$project/.deps/nvidia" "${cuda_header_wheels[@]}"; then
    ln -sfn "$(cd "$project/.deps" && echo nvidia/lib/python3*/site-packages/nvidia/cu13)" "$project/.deps/cuda"
  else
    say "That failed, so this build is the viewer alone: it opens traces, but cannot record."
  fi
}
