"""Runs clang-tidy over a build's sources: tidy.py BUILD [FOLDER...]

Nearly all of clang-tidy's time goes into library headers, so files that are compiled with the same flags
are checked as one unit. A file whose private names would clash with another's goes into a further unit.
A clash that was not foreseen costs a second check of its unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Flags = tuple[str, ...]


@cache
def mingw_flags(compiler: str) -> Flags:
    """clang does not find the C++ library of Debian's MinGW by itself."""
    asked = subprocess.run([compiler, "-print-file-name=include"], capture_output=True, text=True, check=True)
    headers = f"{asked.stdout.strip()}/c++"
    return (
        "--target=x86_64-w64-mingw32",
        "-nostdinc++",
        f"-isystem{headers}",
        f"-isystem{headers}/x86_64-w64-mingw32",
    )


def flags_for_clang(command: str) -> Flags:
    compiler, *arguments = shlex.split(command)
    words = iter(arguments)
    flags = list(mingw_flags(compiler)) if "mingw" in compiler else []
    for word in words:
        if word in ("-o", "-c", "-include"):  # The only forced include is g++'s precompiled header.
            next(words)
        elif not word.startswith(("-W", "-O", "-fno-gnu-unique", "-mno-direct-extern-access", "-mprfchw")):
            flags.append(word)
    return tuple(flags)


def sources_in(compiled: Path) -> list[Path]:
    """The files of one of CMake's batches, or else the file itself."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'^#include "(.*)"', compiled.read_text(), re.MULTILINE)]


def names_in(text: str, part: str) -> set[str]:
    """What `part` of a file's text declares outside any class, with the file's namespace."""
    namespace = "".join(re.findall(r"^\}  // namespace (\S+)$", text, re.MULTILINE)[-1:])
    declaration = r"^(?!namespace|using namespace|template)[a-zA-Z\[][^=({;\n]*?[ *&](\w+)(?: [={:]|[({\[;])"
    return {f"{namespace}::{name}" for name in re.findall(declaration, part, re.MULTILINE)}


def private_names(source: Path) -> set[str]:
    text = source.read_text()
    unnamed = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", text, re.MULTILINE | re.DOTALL)
    return names_in(text, "".join(unnamed)) | set(re.findall(r"^int (main)\(", text, re.MULTILINE))


@cache
def included_names(file: Path) -> set[str]:
    """Those of the project's headers that it includes, at any depth."""
    names: set[str] = set()
    for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
        if (ROOT / header).exists():
            text = (ROOT / header).read_text()
            names |= names_in(text, text) | included_names(ROOT / header)
    return names


@dataclass
class Unit:
    flags: Flags
    sources: list[Path] = field(default_factory=list)
    # By the build's batches, within each of which the names are known not to clash.
    private: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    included: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def take(self, source: Path, batch: str) -> bool:
        private, included = private_names(source), included_names(source)
        for other in self.private.keys() - {batch}:
            if self.private[other] & (private | included) or self.included[other] & private:
                return False
        self.sources.append(source)
        self.private[batch] |= private
        self.included[batch] |= included
        return True


def units(build: Path, folders: list[Path]) -> list[Unit]:
    found: list[Unit] = []
    seen = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in sources_in(Path(entry["file"])):
            wanted = any(map(source.is_relative_to, folders)) and not source.is_relative_to(build)
            if wanted and source.suffix in (".cpp", ".c") and source not in seen:
                seen.add(source)
                flags = ("-xc" if source.suffix == ".c" else "-xc++", *flags_for_clang(entry["command"]))
                if not any(unit.flags == flags and unit.take(source, entry["file"]) for unit in found):
                    found.append(Unit(flags))
                    found[-1].take(source, entry["file"])
    return found


def tidy(flags: Flags, sources: list[Path]) -> str:
    """Returns the findings."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(
            f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources
        )
        unit.flush()
        own_files = f"^{re.escape(str(ROOT))}/(app|collector|core|tests|ui)/"
        command = [
            "clang-tidy-19",
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            f"--header-filter={own_files}",
        ]
        result = subprocess.run([*command, unit.name, "--", "-w", *flags], capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    if len(sources) > 1 and "[clang-diagnostic-error]" in result.stdout:
        # The files that errors name are the ones that clash with an earlier file.
        failing = set(
            re.findall(r"^(\S[^:]*):\d+:\d+: error: .*clang-diagnostic-error", result.stdout, re.MULTILINE)
        )
        apart = [source for source in sources if str(source) in failing]
        if len(apart) in (0, len(sources)):
            apart = sources[len(sources) // 2 :]
        print(f"tidy: checking {len(sources)} files again, for errors in", *sorted(failing), file=sys.stderr)
        return tidy(flags, [source for source in sources if source not in apart]) + tidy(flags, apart)
    return result.stdout or result.stderr


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    folders = [Path(folder).resolve() for folder in sys.argv[2:]] or [ROOT]
    work = sorted(units(build, folders), key=lambda unit: -len(unit.sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda unit: tidy(unit.flags, unit.sources), work))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
