"""A coordinator on loopback with a data folder of its own, for tests that use it from outside."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
# The user's own server, token or folder must not be touched.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("EVOBOOK_")}


@dataclass(frozen=True)
class Served:
    program: Path
    folder: Path
    url: str

    def run(self, *arguments: str | Path) -> Any:
        """Runs a command on this coordinator, and gives its JSON."""
        command: list[str | Path] = [self.program, "--data", self.folder / "data", "--json", *arguments]
        done = subprocess.run(
            command, env=ENVIRONMENT, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
        )
        if done.returncode == 2 or not done.stdout:
            raise RuntimeError(f"{arguments} failed: {done.stderr}")
        return json.loads(done.stdout)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return path


@contextmanager
def serve(program: Path, *flags: str, data: Path | None = None) -> Iterator[Served]:
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        if data:
            Path(scratch, "data").symlink_to(data.resolve())
        command: list[str | Path] = [program, "--data", Path(scratch, "data"), "--json", "serve"]
        command += ["--listen", "127.0.0.1:0", *flags]
        with subprocess.Popen(
            command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process:
            try:
                assert process.stdout is not None
                text = ""
                while not text.rstrip().endswith("}"):
                    line = process.stdout.readline()
                    if not line:
                        raise RuntimeError(f"serve failed: {Path(log.name).read_text()}")
                    text += line
                yield Served(program, Path(scratch), json.loads(text)["url"])
            finally:
                process.kill()


def program() -> Path:
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} EVOBOOK [TEST]...")
    return Path(sys.argv[1]).resolve()


def main() -> None:
    program()
    unittest.main(argv=[sys.argv[0], "--verbose", *sys.argv[2:]])
