#!/usr/bin/env python3
"""Prints the writer's longest pause in an import, a recount, a prune and a large analysis, while games arrive."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from served import Served, serve

# The metric forgets a pause after so long.
WINDOW_SECONDS = 10


def pause(served: Served) -> int:
    with urlopen(f"{served.url}/metrics") as answer:
        lines = answer.read().decode().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("evobook_writer_pause_milliseconds "))


def measure(served: Served, title: str, *command: str | Path) -> None:
    time.sleep(WINDOW_SECONDS)
    began, longest = time.monotonic(), 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(served.run, *command)
        while True:
            is_over = running.done()
            time.sleep(1)
            longest = max(longest, pause(served))
            if is_over:
                break
        running.result()
    print(f"{title:10}{longest:6} ms, in {time.monotonic() - began:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evobook", type=Path, help="a release build")
    parser.add_argument("data", type=Path, help="a folder from `--example load -- --data`, which is pruned")
    parser.add_argument("pgn", type=Path, help="as from `--example varied_games 40000`")
    parser.add_argument("epd", type=Path, help="positions to analyse")
    arguments = parser.parse_args()
    with serve(arguments.evobook.resolve(), "--cores", "1", data=arguments.data) as served:
        served.run("evolve", "--book", "live", "--forever", "--detach")
        print(f"{served.run('book', 'stats')['positions']:,} learned positions")
        measure(served, "import", "book", "import", arguments.pgn, "--plies", "40")
        print(f"{served.run('book', 'stats')['positions']:,} with the import")
        measure(served, "recount", "check", "--repair")
        measure(served, "prune", "prune", "--older-than", "1s", "--yes")
        measure(served, "analysis", "analyse", arguments.epd, "--nodes", "100", "--priority", "1")


if __name__ == "__main__":
    main()
