#!/usr/bin/env python3
"""Measures the book that the first command grows, or shows whether results find an opponent's hidden weakness."""

import argparse
import shlex
import tempfile
import time
from pathlib import Path
from typing import Any

import chess
import chess.engine
from judge import losses
from program import PROGRAM, STOCKFISH, evobook

EVERYDAY = {
    "Nimzo-Larsen": "b3",
    "Bird": "f4",
    "English, reversed Sicilian": "c4 e5",
    "English, symmetrical": "c4 c5",
    "Reti": "Nf3 d5 c4",
    "King's Indian Attack": "Nf3 d5 g3",
    "Italian": "e4 e5 Nf3 Nc6 Bc4",
    "Two Knights": "e4 e5 Nf3 Nc6 Bc4 Nf6",
    "Spanish": "e4 e5 Nf3 Nc6 Bb5 a6",
    "Berlin": "e4 e5 Nf3 Nc6 Bb5 Nf6",
    "Scotch": "e4 e5 Nf3 Nc6 d4",
    "Four Knights": "e4 e5 Nf3 Nc6 Nc3 Nf6",
    "Petrov": "e4 e5 Nf3 Nf6",
    "Philidor": "e4 e5 Nf3 d6",
    "Vienna": "e4 e5 Nc3",
    "King's Gambit": "e4 e5 f4",
    "Najdorf": "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6",
    "Dragon": "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 g6",
    "Alapin": "e4 c5 c3",
    "Closed Sicilian": "e4 c5 Nc3",
    "French, Advance": "e4 e6 d4 d5 e5",
    "Winawer": "e4 e6 d4 d5 Nc3 Bb4",
    "Caro-Kann, Advance": "e4 c6 d4 d5 e5",
    "Scandinavian": "e4 d5 exd5 Qxd5",
    "Pirc": "e4 d6 d4 Nf6",
    "Alekhine": "e4 Nf6",
    "Queen's Gambit Declined": "d4 d5 c4 e6",
    "Queen's Gambit Accepted": "d4 d5 c4 dxc4",
    "Slav": "d4 d5 c4 c6",
    "London": "d4 d5 Bf4",
    "Nimzo-Indian": "d4 Nf6 c4 e6 Nc3 Bb4",
    "Catalan": "d4 Nf6 c4 e6 g3",
    "King's Indian": "d4 Nf6 c4 g6 Nc3 Bg7 e4 d6",
    "Grunfeld": "d4 Nf6 c4 g6 Nc3 d5",
    "Benoni": "d4 Nf6 c4 c5 d5 e6",
    "Dutch": "d4 f5",
}
# Evobook's own engine, which as Black looks one ply ahead from move 11 on, but only after one first move.
TIRED = """#!/bin/sh
while read -r line; do
  case $line in
    position*) set -- $line; tired=; [ "$4" = {first} ] && [ $# -gt 23 ] && [ $(($# % 2)) = 0 ] && tired=1;;
    go*) [ -n "$tired" ] && line='go depth 1';;
  esac
  echo "$line"
done | {program} uci
"""


def weights_in(view: Any) -> dict[str, float]:
    return {move["san"]: move["weight"] for move in view["moves"] if move["weight"] > 0}


def losses_in(view: Any, judge: chess.engine.SimpleEngine) -> dict[str, int]:
    """The centipawns that each move with a weight loses."""
    board = chess.Board(view["fen"])
    moves = {san: board.parse_san(san) for san in weights_in(view)}
    lost = losses(judge, board, set(moves.values()))
    return {san: lost[move] for san, move in moves.items()}


def written(weights: dict[str, float]) -> str:
    return ", ".join(f"{san} {weight:.0%}" for san, weight in weights.items())


def variety(data: Path) -> None:
    for moves in ["", "e4", "d4"]:
        print(f"{'1.' + moves if moves else 'The start':28}{written(weights_in(evobook(data, 'book', 'query', moves)))}")


def everyday(data: Path, judge: chess.engine.SimpleEngine) -> None:
    means = []
    for name, moves in EVERYDAY.items():
        view = evobook(data, "book", "query", moves)
        weights = weights_in(view)
        if not weights:
            print(f"{name:28}no answer")
            continue
        means.append(sum(weights[san] * loss for san, loss in losses_in(view, judge).items()))
        print(f"{name:28}{means[-1]:3.0f} cp  {written(weights)}")
    print(f"{len(means)} of {len(EVERYDAY)} answered, losing {sum(means) / max(len(means), 1):.1f} cp a move")


def club(data: Path, suite: Path, judge: chess.engine.SimpleEngine) -> None:
    asked, scored, worst, seconds = 0, 0, 0, []
    for entry in suite.read_text().splitlines():
        moves, _, tried = entry.partition("|")
        began = time.monotonic()
        view = evobook(data, "book", "query", moves, "--try", ",".join(tried.split()))
        seconds.append(time.monotonic() - began)
        asked += len(tried.split())
        scored += sum(move["san"] in tried.split() and move["search"] is not None for move in view["moves"])
        weights = weights_in(view)
        loss = max(loss for san, loss in losses_in(view, judge).items() if weights[san] >= 0.1)
        worst = max(worst, loss)
        print(f"{loss:3} cp  {moves}: {written(weights)}")
    print(f"{scored} of {asked} asked moves have a score, in at most {max(seconds):.1f} s a position")
    print(f"The worst move with 10% or more loses {worst} cp")


def tired(data: Path, first: str, games: int) -> None:
    script = data.with_name("tired")
    script.write_text(TIRED.format(first=chess.Board().parse_san(first).uci(), program=shlex.quote(str(PROGRAM))))
    script.chmod(0o755)
    evobook(data, "evolve", "--against", str(script), "--games", str(games))
    for move in evobook(data, "book", "query")["moves"]:
        if move["search"]:
            print(f"{move['san']:5}{move['weight']:5.0%}{move['games']:6} games  {move['why']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="use the book in this folder, not a new one")
    parser.add_argument("--coverage", type=Path, nargs="*", default=[], metavar="PGN", help="games to answer")
    parser.add_argument("--club", type=Path, metavar="FILE", help="lines of `MOVES | MOVES TO TRY`")
    parser.add_argument("--tired", metavar="MOVE", help="train against an opponent who tires after this first move")
    parser.add_argument("--games", type=int, default=2_000, help="how many games to train for")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = arguments.data or Path(scratch, "data")
        if arguments.tired:
            tired(data, arguments.tired, arguments.games)
            return
        if not arguments.data:
            evobook(data, "evolve")
        variety(data)
        for games in arguments.coverage:
            print(f"{games.name}: {evobook(data, 'book', 'coverage', games)['answers_per_game']:.2f} answers a game")
        with chess.engine.SimpleEngine.popen_uci(STOCKFISH) as judge:
            everyday(data, judge)
            if arguments.club:
                club(data, arguments.club, judge)


if __name__ == "__main__":
    main()
