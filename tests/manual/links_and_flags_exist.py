"""links_and_flags_exist.py BUILD: the manual's links, paths and flags are real, and no command is missing."""

import re
import subprocess
import sys
from pathlib import Path

from pages import INDEX, PAGES, ROOT

GPULINE = Path(sys.argv[1]) / "bin/gpuline"
# Flags of other programs, which the manual has reason to name.
FOREIGN = {
    *("--fixed", "--quick", "--cudabacktrace", "--gpu-metrics-devices"),
    *("--capture-range", "--cuda-graph-trace", "--track-memory-allocations", "--include-blobs"),
    *("--oversubscribe", "--allow-run-as-root", "--cpu-profiling", "--page", "--cap-add"),
}


def help_of(*command):
    result = subprocess.run([GPULINE, *command, "--help"], capture_output=True, text=True, check=True)
    return result.stdout + result.stderr


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def faults_of(page, flags):
    text = re.sub(r"```cpp.*?```", "", page.read_text(), flags=re.DOTALL)  # A lambda reads like a link.
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {file}#{anchor} is broken"
    for path in re.findall(
        r"`((?:app|cmake|collector|core|examples|packaging|scripts|tests|ui)/[\w./-]*)`", text
    ):
        if not (ROOT / path).exists():
            yield f"there is no {path}"
    for flag in re.findall(r"`(--[a-z][a-z-]*)", text):
        if flag not in flags:
            yield f"no command has {flag}"


def main():
    commands = re.findall(r"^  ([a-z]+)", help_of().partition("Subcommands")[2], re.MULTILINE)
    flags = FOREIGN | set(re.findall(r"--[a-z][a-z-]*", help_of() + "".join(map(help_of, commands))))
    faults = [f"{page.name}: {fault}" for page in PAGES for fault in faults_of(page, flags)]
    listed = (ROOT / "docs/command-line.md").read_text()
    faults += [
        f"command-line.md lacks {name}" for name in commands if not re.search(rf"`gpuline \[?{name}", listed)
    ]
    faults += [
        f"the index does not list {page.name}"
        for page in PAGES[1:]
        if page != INDEX and f"({page.relative_to(INDEX.parent)})" not in INDEX.read_text()
    ]
    manual = "".join(page.read_text() for page in PAGES)
    faults += [
        f"no page shows {picture.name}"
        for picture in (ROOT / "docs/images").iterdir()
        if f"images/{picture.name}" not in manual
    ]
    print(*faults, sep="\n")
    return 1 if faults or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
