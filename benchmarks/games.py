#!/usr/bin/env python3
"""Times whole runs of games on Linux: one core against two, or beside fastchess."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STOCKFISH = "/usr/games/stockfish"


@dataclass(frozen=True)
class Run:
    seconds: float
    own_cpu: float
    total_cpu: float
    peak_mib: float


def measure(folder: str, *command: str | Path) -> Run:
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Until it is reaped, a process that has ended still shows its own time apart from its engines'.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.monotonic() - start
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    usage: resource.struct_rusage
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {command}")
    own_cpu = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return Run(seconds, own_cpu, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def evobook(program: Path, *arguments: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        return measure(folder, program, "--data", "data", *arguments, "--nodes", "1000", "--seed", "1")


def scaling(program: Path, games: int) -> dict[str, float]:
    one, two = (evobook(program, "evolve", "--games", str(games), "--cores", cores) for cores in "12")
    return {
        "games_per_second_on_one_core": games / one.seconds,
        "games_per_second_on_two": games / two.seconds,
        "ratio": one.seconds / two.seconds,
        "peak_mib_on_two_with_the_coordinator": two.peak_mib,
    }


def beside_fastchess(program: Path, games: int, fastchess: Path, openings: Path) -> dict[str, float]:
    settings = ["--games", str(games), "--cores", "2", "--openings", str(openings), "--in-order"]
    engine = f"{STOCKFISH},hash=16"
    ours = evobook(program, "match", engine, engine, *settings, "--no-adjudication", "--pgn", "games.pgn")
    with tempfile.TemporaryDirectory() as folder:
        theirs = measure(
            folder,
            fastchess,
            *f"-engine cmd={STOCKFISH} name=a -engine cmd={STOCKFISH} name=b".split(),
            *f"-each nodes=1000 option.Hash=16 -rounds {games // 2} -concurrency 2".split(),
            *["-pgnout", "file=games.pgn", "-openings", f"file={openings}", f"format={openings.suffix[1:]}"],
        )
    figures = {}
    for name, run in [("evobook", ours), ("fastchess", theirs)]:
        figures[f"{name}_games_per_second"] = games / run.seconds
        figures[f"{name}_cpu_seconds"] = run.own_cpu
        figures[f"{name}_share_of_cpu"] = run.own_cpu / run.total_cpu
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evobook", type=Path, default=ROOT / "target/release/evobook")
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--fastchess", type=Path, help="compare with this program, on --openings")
    parser.add_argument("--openings", type=Path)
    arguments = parser.parse_args()
    program = arguments.evobook.resolve()
    if arguments.fastchess is None:
        figures = scaling(program, arguments.games)
    elif arguments.openings is None:
        parser.error("--fastchess needs --openings")
    else:
        figures = beside_fastchess(program, arguments.games, arguments.fastchess.resolve(), arguments.openings.resolve())
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
