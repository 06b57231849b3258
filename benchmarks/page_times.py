#!/usr/bin/env python3
"""Times each page with a million positions and a thousand campaigns stored, beside /healthz."""

import argparse
import json
import random
import statistics
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from served import Served, serve

TARGET_MILLIS = 50
GAMES = 2_000


def fill(served: Served, pgn: Path, positions: int, campaigns: int) -> None:
    served.run("book", "import", pgn, "--plies", "40")
    if served.run("book", "stats")["positions"] < positions:
        sys.exit(f"{pgn} has fewer than {positions:,} positions")
    served.run("evolve", "--games", str(GAMES), "--nodes", "100", "--seed", "1", "--cores", "2")
    limits = ["--nodes", "100", "--games", str(GAMES), "--sprt", "0,0.01", "--cores", "2"]
    served.run("test", "builtin,nodes=120", "builtin", *limits)
    headers = {
        "Authorization": "Bearer " + served.run("token", "create", "author", "--role", "author")["token"],
        "Content-Type": "application/x-www-form-urlencoded",
    }
    connection = HTTPConnection(urlsplit(served.url).netloc)
    for number in range(3, campaigns + 1):
        form = urlencode(
            {"dev": "builtin", "base": "builtin", "name": f"Change {number}", "notes": "x" * 200}
        )
        for path in ("/campaigns/new", f"/campaigns/{number}/stop"):
            connection.request("POST", path, form, headers)
            with connection.getresponse() as response:
                response.read()
            if response.status != 303:
                sys.exit(f"{path} answered {response.status}")


def fetch(connection: HTTPConnection, path: str) -> tuple[float, bytes]:
    start = time.perf_counter()
    connection.request("GET", path)
    with connection.getresponse() as response:
        body = response.read()
    if response.status != 200:
        sys.exit(f"{path} answered {response.status}")
    return (time.perf_counter() - start) * 1e3, body


def random_line(connection: HTTPConnection, chance: random.Random) -> str:
    """Each request is for another position, so that no cache flatters it."""
    line: list[str] = []
    for _ in range(chance.randint(1, 12)):
        _, body = fetch(connection, f"/masters?topGames=0&play={','.join(line)}")
        moves = json.loads(body)["moves"]
        line += [chance.choice(moves)["uci"]] if moves else []
    return ",".join(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evobook", type=Path, help="a release build")
    parser.add_argument("pgn", type=Path, help="as from `cargo run --release --example varied_games 40000`")
    parser.add_argument("--positions", type=int, default=1_000_000, help="the fewest that the file must give")
    parser.add_argument("--campaigns", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=40)
    arguments = parser.parse_args()

    with serve(arguments.evobook.resolve()) as served:
        fill(served, arguments.pgn, arguments.positions, arguments.campaigns)
        book, stored = served.run("book", "stats"), served.run("campaign", "list")["campaigns"]
        print(f"{book['positions']:,} positions, {len(stored):,} campaigns")
        game = served.run("campaign", "show", "2")["recent_games"][0]
        connection, chance = HTTPConnection(urlsplit(served.url).netloc), random.Random(1)
        lines = [random_line(connection, chance) for _ in range(arguments.rounds)]
        paths = [
            "/healthz",
            "/",
            "/book",
            "/book?moves={}",
            "/campaigns",
            "/campaigns?q=change+9",
            "/campaigns/1",
        ]
        paths += [
            "/campaigns/2",
            f"/games/{game['entry']}-0",
            "/contributors",
            "/masters?play={}",
            "/metrics",
        ]
        print(f"{'ms':24}{'median':>8}{'95%':>8}{'worst':>8}")
        is_met = True
        for path in paths:
            millis = sorted(fetch(connection, path.format(line))[0] for line in lines)
            most = millis[len(millis) * 95 // 100 - 1]
            is_met &= most < TARGET_MILLIS
            print(f"{path:24}{statistics.median(millis):8.1f}{most:8.1f}{millis[-1]:8.1f}")
    sys.exit(0 if is_met else f"a page took over {TARGET_MILLIS} ms in more than 5% of its requests")


if __name__ == "__main__":
    main()
