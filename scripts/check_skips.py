"""check_skips.py BUILD RUN: fails if a test was skipped that this machine should have run.

It reads BUILD/RUN.junit.xml, which ./dev has ctest write. A skip is expected only if its reason is listed
here, under a condition that holds.
"""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    build: Path
    name: str

    def setting(self, key: str) -> str:
        found = re.search(rf"^{key}:\w+=(.*)", (self.build / "CMakeCache.txt").read_text(), re.MULTILINE)
        return found[1] if found else ""


def without_corpus(_: Run) -> bool:
    return not Path(os.environ.get("GPULINE_CORPUS", ROOT.parent / "shared/corpus")).exists()


@cache
def without_root_or_namespaces(_: Run) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "none", folder]
        trials = (["unshare", kinds, *mount] for kinds in ("-mn", "-Urmn"))
        return os.geteuid() != 0 or any(
            subprocess.run(each, capture_output=True).returncode for each in trials
        )


def in_a_closed_folder(run: Run) -> bool:
    build = run.build.resolve()
    return not all(folder.stat().st_mode & stat.S_IXOTH for folder in (build, *build.parents))


def without_toolkit(run: Run) -> bool:
    """The tests of NVIDIA's own libraries are written for CUDA 13.0."""
    folder = Path(run.setting("GPULINE_CUDA_FOLDER"))
    if not (folder / "bin/nvcc").exists() or not shutil.which("ptxas"):
        return True
    return "#define CUDA_VERSION 1300" not in (folder / "include/cuda.h").read_text()


def without_nccl(run: Run) -> bool:
    return not any(Path(run.setting("GPULINE_CUDA_FOLDER")).glob("lib*/libnccl.so.2"))


def with_sanitizer(run: Run) -> bool:
    return bool(run.setting("GPULINE_SANITIZE"))


def on_the_standin(_: Run) -> bool:
    return os.environ.get("GPULINE_TEST_DRIVER") != "real"


def with_nvidias_driver(_: Run) -> bool:
    return shutil.which("nvidia-smi") is not None


def without_nvprof(run: Run) -> bool:
    return "GPULINE_NVPROF" not in os.environ or without_corpus(run)


def without_schedstat(_: Run) -> bool:
    return not Path("/proc/self/schedstat").exists()


@cache
def with_limited_sampling(run: Run) -> bool:
    doctor = subprocess.run([run.build / "bin/gpuline", "doctor", "--json"], capture_output=True, check=True)
    return bool(json.loads(doctor.stdout)["sampling"]["access"] == "limited")


def without_other_pythons(_: Run) -> bool:
    return not all(any(Path.home().glob(f".pyenv/versions/3.{minor}.*")) for minor in ("9", "1?"))


def left_to_dev_frameworks(run: Run) -> bool:
    return run.name != "frameworks"


# Each condition, and how the reasons begin that it excuses.
EXPECTED: dict[Callable[[Run], bool], list[str]] = {
    without_corpus: [
        "the public traces are not at",
        "The public traces are absent",
        "The corpus of public traces is not here",
    ],
    without_root_or_namespaces: [
        "needs root, to change user",
        "only root can give a folder away",
        "no small file system can be mounted here",
        "This needs a network namespace",
    ],
    in_a_closed_folder: ["needs a build that other users can load the library from"],
    without_toolkit: [
        "built without nvcc",
        "built without its compiler",
        "built without static cudart",
        "it needs nvcc to be built",
        "it was not built, for want of its compiler",
        "needs the toolkit's CUPTI",
        "NVIDIA's libcupti.so.13 and libnvperf_host.so are not here",
        "ptxas is not on PATH",
        "the CUDA toolkit has no libcupti.so.13",
        "the CUDA toolkit here has no stub",
        "the toolkit's CUPTI is not 13.0",
    ],
    without_nccl: ["the CUDA toolkit here has no libnccl.so.2"],
    with_sanitizer: [
        "a sanitizer changes the stacks",
        "needs the toolkit's CUPTI 13.0",
        "NVIDIA's library is not built for sanitizers",
        "Python is not built for sanitizers",
        "sanitizers reserve terabytes",
        "the sanitizer's runtime must be the first library",
        "the sanitizers replace the functions that it watches",
    ],
    on_the_standin: ["NVIDIA's runtime needs a real driver"],
    with_nvidias_driver: ["this machine has a driver"],
    without_nvprof: ["This needs the corpus, and NVIDIA's nvprof"],
    without_schedstat: ["the kernel keeps no schedstat"],
    with_limited_sampling: ["this system limits sampling"],
    without_other_pythons: ["needs other versions of Python"],
    left_to_dev_frameworks: ["./dev frameworks installs"],
}


def skips_in(tests: list[ElementTree.Element]) -> Iterator[tuple[str, str]]:
    """Each skipped or disabled test, with the reason that GoogleTest or a test script printed."""
    for test in tests:
        if test.get("status") in ("run", "fail"):
            continue
        output = test.findtext("system-out", "")
        for reason in re.findall(r"(?:: Skipped\n|^[Ss]kipped: )(.*)", output, re.MULTILINE) or ["no reason"]:
            yield test.attrib["name"], reason


def excuse_for(reason: str, run: Run) -> str | None:
    for condition, reasons in EXPECTED.items():
        if reason.startswith(tuple(reasons)) and condition(run):
            return condition.__name__.replace("_", " ")
    return None


def main() -> int:
    run = Run(Path(sys.argv[1]), sys.argv[2])
    tests = ElementTree.parse(run.build / f"{run.name}.junit.xml").findall("testcase")
    expected: Counter[str] = Counter()
    faults = [] if tests else ["no test ran"]
    for name, reason in skips_in(tests):
        if excuse := excuse_for(reason, run):
            expected[excuse] += 1
        else:
            faults.append(f"{name} should have run here, but was skipped: {reason}")
    for excuse, count in expected.items():
        print(f"skips: {count} expected, {excuse}")
    for fault in faults:
        print(f"skips: FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
