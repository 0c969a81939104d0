#!/bin/bash
# guest.sh FILTER: the first process of the emulated machine. It tries the packages and runs the tests.
set -u
export PATH=/usr/bin:/bin:/usr/sbin:/sbin HOME=/root LANG=C.UTF-8
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build-arm
mount -t proc none /proc && mount -t sysfs none /sys && mount -t devtmpfs none /dev
mkdir /dev/pts /dev/shm && mount -t devpts none /dev/pts && mount -t tmpfs none /tmp
ln -s /proc/self/fd /dev/fd && ln -s fd/0 /dev/stdin && ln -s fd/1 /dev/stdout && ln -s fd/2 /dev/stderr
# Debian's kernel alone forbids sampling one's own processes.
echo 2 >/proc/sys/kernel/perf_event_paranoid
cd /tmp || exit

tarball() {
  mkdir -p tarball/prefix && cd tarball && tar -xzf "$root"/build/packages/*.tar.gz -C prefix --strip-components=1 &&
    "$root/tests/packages/record_with.sh" "$PWD/prefix" "$build"
}
wheel() {
  python3 -m venv --without-pip wheel/prefix && cd wheel &&
    python3 -m pip --python prefix/bin/python install -q --no-deps --no-index "$root"/build/packages/*.whl &&
    "$root/tests/packages/record_with.sh" "$PWD/prefix" "$build" "$PWD/prefix/bin/python"
}

# check NAME COMMAND...: prints the verdict, and after a failure the command's output.
check() {
  local output
  if ! output=$("${@:2}" 2>&1 </dev/null); then
    printf 'FAILED %s\n%s\n' "$1" "$(tail -n 30 <<<"$output" | cut -c-300)"
  elif [[ $output == *'[  SKIPPED ]'* ]]; then
    echo "skipped $1"
  else
    echo "passed $1"
  fi
}
export -f check

# check_each PROGRAM JOBS: runs the tests that its input names.
check_each() {
  # shellcheck disable=SC2016 # the inner shell expands them
  xargs -r "-P$2" -n1 bash -c 'check "$1" timeout 300 "$0" "--gtest_filter=$1"' "$1"
}

{
  for package in tarball wheel; do check "$package" "$package"; done
  for program in "$build"/tests/bin/{core,capture}_tests; do
    "$program" --gtest_list_tests "--gtest_filter=$1" | while IFS= read -r line; do
      read -r word _ <<<"$line"
      if [[ $line == ' '* ]]; then echo "$suite$word"; else suite=$word; fi
    done | grep -vE -f "$root/tests/heavy.txt" -f "$root/tests/arm/left_out.txt" >tests
    grep -v 'Samples\.' tests | check_each "$program" 2
    # The sampler needs a core of its own to be accurate.
    grep 'Samples\.' tests | check_each "$program" 1
  done
} | tee results | grep --line-buffered -v '^passed '
echo "arm: $(grep -c '^passed ' results) passed, $(grep -c '^skipped ' results) skipped, $(grep -c '^FAILED ' results) failed"
grep -q '^FAILED ' results || echo "arm: all passed"
