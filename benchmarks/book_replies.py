#!/usr/bin/env python3
"""Prints the figures behind the constants of the engine's list of replies, in `book/src/learning/fitted.rs`.

It asks how well that list foresees the moves of masters and of other engines. Stockfish is not among them, since it
opens for the held-out opponent.
"""

import argparse
import itertools
import math
import random
import statistics
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.engine
import chess.pgn
from played import MATE
from program import PROGRAM

# At these depths each engine thinks about as long as ours does at the book's limit.
OTHER_ENGINES = {"ethereal-chess": 5, "toga2": 3, "glaurung": 3}
PLIES = range(8, 20)
# The lines of each list, and the nodes that they share.
LISTS = [(1, 500), (5, 2_500), (5, 5_000), (15, 7_500)]
CENTIPAWN_SCALES = [10, 15, 20, 30, 45, 70, 120]
RANK_POWERS = [0.0, 0.3, 0.6, 0.9, 1.2]

# Moves with their centipawns, the best first.
Ranking = list[tuple[chess.Move, int]]


@dataclass
class Sample:
    """One position."""

    lists: list[Ranking]
    moves_by_player: dict[str, chess.Move]


def positions(games: Path, count: int) -> list[tuple[chess.Board, chess.Move]]:
    """Positions of master games, each with the move that was played."""
    rng = random.Random(1)
    found: list[tuple[chess.Board, chess.Move]] = []
    with games.open(encoding="latin-1") as text:
        while len(found) < count and (game := chess.pgn.read_game(text)):
            moves = list(game.mainline_moves())
            ply = rng.choice(PLIES)
            if ply < len(moves):
                board = game.board()
                for move in moves[:ply]:
                    board.push(move)
                found.append((board, moves[ply]))
            # Games that follow each other are often by the same players.
            for _ in range(40):
                chess.pgn.skip_game(text)
    return found


def ranking(engine: chess.engine.SimpleEngine, board: chess.Board, width: int, nodes: int) -> Ranking:
    lines = engine.analyse(board, chess.engine.Limit(nodes=nodes), multipv=width, game=object())
    return [(line["pv"][0], line["score"].relative.score(mate_score=MATE)) for line in lines if "pv" in line]


def collect(games: Path, count: int) -> list[Sample]:
    with ExitStack() as engines:
        own = engines.enter_context(chess.engine.SimpleEngine.popen_uci([str(PROGRAM), "uci"]))
        others = {}
        for name in OTHER_ENGINES:
            others[name] = engines.enter_context(chess.engine.SimpleEngine.popen_uci(f"/usr/games/{name}"))
            if "OwnBook" in others[name].options:
                others[name].configure({"OwnBook": False})
        samples = []
        for board, played in positions(games, count):
            moves = {"masters": played}
            for name, depth in OTHER_ENGINES.items():
                move = others[name].play(board, chess.engine.Limit(depth=depth), game=object()).move
                moves[name] = move or chess.Move.null()
            lists = [ranking(own, board, width, nodes) for width, nodes in LISTS]
            samples.append(Sample(lists, moves))
    return samples


def log_chance(move: chess.Move, listed: Ranking, scale: int, power: float) -> float:
    """The logarithm of the share that the book's formula gives this move of the list."""
    best = listed[0][1]
    odds = {known: math.exp((score - best) / scale) / rank**power for rank, (known, score) in enumerate(listed, 1)}
    # One blunder must not decide the fit.
    return math.log(max(odds[move] / sum(odds.values()), 0.001))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a PGN of master games")
    parser.add_argument("--positions", type=int, default=700)
    arguments = parser.parse_args()
    samples = collect(arguments.games, arguments.positions)
    for place, (width, nodes) in enumerate(LISTS):
        print(f"{width} lines in {nodes} nodes")
        for player in samples[0].moves_by_player:
            choices = [(sample.moves_by_player[player], sample.lists[place]) for sample in samples]
            foreseen = [(move, listed) for move, listed in choices if move in dict(listed)]
            fits = {}
            for scale, power in itertools.product(CENTIPAWN_SCALES, RANK_POWERS):
                fits[scale, power] = statistics.fmean(log_chance(*choice, scale, power) for choice in foreseen)
            scale, power = max(fits, key=lambda constants: fits[constants])
            fit = f"; best fit: {scale} centipawns and a power of {power}" if width > 1 else ""
            print(f"  {player:16}{len(foreseen) / len(samples):4.0%} foreseen{fit}")


if __name__ == "__main__":
    main()
