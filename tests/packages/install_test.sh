#!/usr/bin/env bash
# install_test.sh BUILD install|tarball|wheel|debs: unpacks one kind of package far from the checkout, and uses it.
# With GPULINE_TARBALL, that tarball is tried and none is made.
set -euo pipefail
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/a place with spaces"
mkdir "$prefix"
cd "$work"
export HOME=$work XDG_CACHE_HOME=$work/cache

fail() { echo "FAILED: $*" >&2 && exit 1; }
skip() { echo "Skipped: $*" && exit 77; }

case $2 in
  install) cmake --install "$build" --prefix "$prefix" >/dev/null ;;
  tarball)
    command -v dpkg-query >/dev/null || skip "the libraries' licences are taken from Debian's packages"
    [[ -n ${GPULINE_TARBALL:-} ]] || "$source_dir/packaging/make-tarball.sh" "$build" .
    tar -xzf "${GPULINE_TARBALL:-$(echo gpuline-*.tar.gz)}" -C "$prefix" --strip-components=1
    foreign=$(ldd "$prefix/bin/gpuline" "$prefix/lib/gpuline/gpuline-probe" | grep '=>' | grep -vF "$prefix" |
      grep -vE '^\s(lib(c|m|dl|rt|pthread|util)\.|/lib)' || true)
    [[ -z $foreign ]] || fail "the tarball takes more than glibc from the system: $foreign"
    ;;
  wheel)
    command -v dpkg-query >/dev/null || skip "the libraries' licences are taken from Debian's packages"
    python=${GPULINE_TEST_PYTHON:-$source_dir/.deps/test-python/bin/python}
    "$python" -c 'import wheel' 2>/dev/null || skip "$python lacks wheel, which ./dev test installs"
    "$source_dir/packaging/make-tarball.sh" "$build" .
    "$source_dir/packaging/make-wheel.sh" gpuline-*.tar.gz . "$python"
    "$python" -m venv --without-pip "$prefix"
    "$python" -m pip --python "$prefix/bin/python" install --quiet --no-deps --no-index gpuline-*.whl
    ;;
  debs)
    command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is not installed"
    DEBFULLNAME="The gpuline authors" DEBEMAIL=packages@example.org "$source_dir/packaging/make-debs.sh" "$build" .
    for deb in *.deb; do dpkg-deb --extract "$deb" "$prefix"; done
    prefix=$prefix/usr
    ;;
esac

gpuline=$prefix/bin/gpuline
! grep -rlF "$build/" "$prefix/bin" "$prefix/lib" || fail "these name the build folder"

record_with=("$source_dir/tests/packages/record_with.sh" "$prefix" "$build")
if [[ $2 == wheel ]]; then
  "${record_with[@]}" "$prefix/bin/python"
  exit # The programs are the tarball's, which is tested below.
fi
"${record_with[@]}"

# With no program on PATH, so with no compiler.
PATH=/nonexistent LD_LIBRARY_PATH=$work/driver "$gpuline" doctor --self-test >self-test.log 2>&1 || fail "self-test: $(cat self-test.log)"
grep -q '0 failed, 0 skipped, on a simulated GPU' self-test.log || fail "self-test: $(cat self-test.log)"
grep -q '"checks"' gpuline-self-test.json || fail "the self-test left no report"

if [[ $2 != tarball && -x $build/bin/gpuline-gui ]]; then
  for session in run.gpuline "$prefix/share/gpuline/example.gpuline"; do
    "$gpuline" export "$session" --format png --force -o picture.png
    grep -q PNG picture.png || fail "no picture of $session"
  done
fi

manual=$(zcat -f "$prefix"/share/man/man1/gpuline.1*)
grep -qF '\-\-fail\-over PERCENT' <<<"$manual" || fail "the man page lacks diff's flags"
grep -q '\\-\\-self\\-test .\{0,30\}Test recording' <<<"${manual//$'\n'/ }" || fail "the man page lacks the self-test"
completions() {
  bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gpuline "$1"; echo "${COMPREPLY[*]}"' \
    "$prefix/share/bash-completion/completions/gpuline" "$gpuline" "$@"
}
[[ $(completions ana) == analyze && $(completions diff --fa) == --fail-over && $(completions export --format ht) == html ]] ||
  fail "bash completion"
[[ $(completions doctor --se) == --self-test ]] || fail "bash completion of the self-test"

if command -v zsh >/dev/null; then
  press_tab() { PATH=$prefix/bin:$PATH zsh -f "$source_dir/tests/packages/press_tab.zsh" "$(find "$prefix" -name _gpuline)" "$1"; }
  for line in 'gpuline ana|lyze' 'gpuline diff --fa|il-over' 'gpuline export --format ht|ml' 'gpuline summary run.gp|uline' \
    'gpuline doctor --se|lf-test'; do
    completed=$(press_tab "${line%|*}")
    [[ $completed == "${line/|/} " ]] || fail "zsh completed '${line%|*}' to '$completed'"
  done
fi
