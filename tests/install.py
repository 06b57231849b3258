#!/usr/bin/env python3
"""The install script, on a release in a folder. Its programs only print a version."""

import hashlib
import os
import platform
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent.parent / "deploy/release/install.sh"


class Install(unittest.TestCase):
    def setUp(self) -> None:
        self.release = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.release / "my programs"
        self.archive = self.release / f"evobook-{platform.machine()}-unknown-linux-gnu.tar.gz"

    def publish(self, body: str) -> None:
        program = self.release / "program"
        program.write_text(f"#!/bin/sh\n{body}\n")
        program.chmod(0o755)
        with tarfile.open(self.archive, "w:gz") as archive:
            for name in ("evobook", "evobook-engine"):
                archive.add(program, name)
        digest = hashlib.sha256(self.archive.read_bytes()).hexdigest()
        Path(f"{self.archive}.sha256").write_text(f"{digest} *{self.archive.name}\n")

    def install(self, status: int, said: str, version: str) -> None:
        places = {"EVOBOOK_RELEASE_URL": self.release.as_uri(), "EVOBOOK_INSTALL_DIR": str(self.folder)}
        done = subprocess.run(
            ["sh"], input=SCRIPT.read_text(), env=os.environ | places, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(said, done.stdout + done.stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["evobook", "evobook-engine"])
        self.assertEqual(subprocess.check_output([self.folder / "evobook"], text=True).strip(), version)

    def test_only_a_whole_release_that_runs_replaces_the_last(self) -> None:
        self.publish("echo one")
        self.install(0, "not on your PATH", "one")
        self.publish("exit 1")
        self.install(1, "does not run here", "one")
        self.publish("echo two")
        self.archive.write_bytes(self.archive.read_bytes()[:-1])
        self.install(1, "does not match its checksum", "one")
        self.archive.unlink()
        self.install(1, "Cannot download", "one")
        self.publish("echo two")
        self.install(0, "Installed two", "two")


if __name__ == "__main__":
    unittest.main()
