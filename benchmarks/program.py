"""Runs the program that is being measured."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("EVOBOOK", ROOT / "target/release/evobook"))
STOCKFISH = "/usr/games/stockfish"


def fitted(name: str) -> float:
    """A constant of the learning rule."""
    source = (ROOT / "book/src/learning/fitted.rs").read_text()
    (value,) = re.findall(rf"const {name}: f64 = ([\d.]+);", source)
    return float(value)


def evobook(data: Path, *words: str | Path, program: Path = PROGRAM) -> Any:
    command: list[str | Path] = [program, "--data", data, "--json", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def evolve(data: Path, cpu_seconds: int, *flags: str, program: Path = PROGRAM) -> None:
    """Goes on until the book has had so much CPU time in all, so other work on the machine does not matter."""
    tally = data.with_suffix(".seconds")
    used = before = float(tally.read_text()) if tally.exists() else 0.0
    command: list[str | Path] = [program, "--data", data, "evolve", "--forever", "--cores", "1", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while used < cpu_seconds:
            time.sleep(0.5)
            if process.poll() is not None:
                raise SystemExit(f"{' '.join(map(str, command))} has ended early")
            used = before + cpu_seconds_of(process.pid)
            tally.write_text(str(used))
        process.send_signal(signal.SIGINT)


def cpu_seconds_of(process: int) -> float:
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds_of(int(child)) for children in lists for child in children.split())
