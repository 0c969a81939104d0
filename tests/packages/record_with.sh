#!/usr/bin/env bash
# record_with.sh PREFIX BUILD [PYTHON]: records with the gpuline that is installed at PREFIX, and checks its counts.
# PYTHON has the package gpuline. It leaves run.gpuline and the stand-in, as driver/, in the working folder.
set -euo pipefail
prefix=$1 build=$2 python=${3:-}
gpuline=$prefix/bin/gpuline

fail() { echo "FAILED: $*" >&2 && exit 1; }

# The driver and the program stand for the user's own, so they are copied out too.
cp -rL "$build/standin" driver
cp "$build/workloads/streams" program
# shellcheck disable=SC2016 # the recorded shell expands it
LD_LIBRARY_PATH=$PWD/driver "$gpuline" record -o run.gpuline -- \
  sh -c 'echo "$CUDA_INJECTION64_PATH" >guest; exec ./program' >counts.json 2>record.log || fail "record: $(cat record.log)"
[[ $(realpath "$(<guest)") == "$prefix"/* ]] || fail "the guest came from $(<guest)"
launched=$(sed 's/.*"kernels": *\([0-9]*\).*/\1/' counts.json)
recorded=$("$gpuline" sql run.gpuline 'SELECT count(*) FROM kernels' --csv | tail -n1 | tr -d '\r')
[[ $launched -gt 0 && $recorded == "$launched" ]] || fail "$recorded kernels were recorded, of $launched"

if [[ -n $python ]]; then
  answer=$("$python" -c 'import gpuline; print(gpuline.open("run.gpuline").summary()["totals"]["kernels"])')
  [[ $answer == "$launched" ]] || fail "the Python package counts $answer kernels, of $launched"
fi
