"""What the tests of the Windows programs share: Wine, a user's folders, and a Linux host that has gpuline."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from linux_host import LinuxHost

PROJECT = Path(__file__).resolve().parent.parent.parent
LINUX = Path(os.environ.get("GPULINE_LINUX_BUILD", PROJECT / "build"))
WINDOWS = Path(os.environ.get("GPULINE_WINDOWS_BUILD", PROJECT / "build-windows"))
LAUNCHES = str(LINUX / "workloads/launches")


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def kernels_in(session: Path) -> int:
    """As the Linux build reads them."""
    command: list[str | Path] = [
        LINUX / "bin/gpuline",
        "sql",
        session,
        "--json",
        "select count(*) as n from kernels",
    ]
    return int(json.loads(subprocess.check_output(command))[0]["n"])


class WineCase(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="gpuline-test-", ignore_cleanup_errors=True)
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.folder = self.scratch / "Мои трассы 追踪"
        self.home = self.scratch / "home"
        programs = self.scratch / "Open SSH"
        for folder in (self.folder, self.home / ".local/bin", programs):
            folder.mkdir(parents=True)
        (self.home / ".local/bin/gpuline").symlink_to(LINUX / "bin/gpuline")
        for name in ("ssh.exe", "wsl.exe"):
            (programs / name).symlink_to(WINDOWS / "tests/bin/link_standin.exe")
        self.ssh = windows_path(programs / "ssh.exe")
        self.host = LinuxHost(self.home, LINUX)
        self.addCleanup(self.host.server_close)
        self.addCleanup(self.host.shutdown)
        self.addCleanup(self.host.drop_links)
        self.environment = os.environ | self.host.variables() | {"WINEPATH_FIRST": windows_path(programs)}
        for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME"):
            self.environment[name] = windows_path(self.scratch / name)

    def start(self, program: str, *words: str) -> "subprocess.Popen[bytes]":
        command: list[str | Path] = [WINDOWS / "wine", WINDOWS / "bin" / program, *words]
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def gpuline(self, *words: str, given: bytes = b"", status: int = 0) -> tuple[bytes, str]:
        process = self.start("gpuline.exe", *words)
        output, errors = process.communicate(given, timeout=200)
        self.assertEqual(process.returncode, status, errors.decode())
        return output, errors.decode()

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """The limit only turns a hang into a failure."""
        end = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), end, f"Waited in vain for {what}")
            time.sleep(0.1)
