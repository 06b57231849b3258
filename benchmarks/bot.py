#!/usr/bin/env python3
"""Plays `evobook uci` against a fixed opponent, with a frozen book and then with a copy that learns."""

import argparse
import math
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import chess.polyglot

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("EVOBOOK", str(ROOT / "target/release/evobook"))
OPPONENT = "/usr/games/stockfish"
OPPONENT_BOOK = "/usr/share/games/gnuchess/book.bin"
NODES = 1_000
# How long the opponent follows master games.
BOOK_PLIES = 4
MAX_PLIES = 300
NAME = "Bot"


def play(
    bot: chess.engine.SimpleEngine, opponent: chess.engine.SimpleEngine, number: int, spread: int
) -> chess.pgn.Game:
    board, rng, color = chess.Board(), random.Random(number), number % 2 == 0
    with chess.polyglot.open_reader(OPPONENT_BOOK) as book:
        while not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves()):
            if board.ply() == MAX_PLIES:
                break
            if board.turn != color and board.ply() < BOOK_PLIES and book.get(board):
                board.push(book.weighted_choice(board, random=rng).move)
                continue
            engine, extra = (bot, 0) if board.turn == color else (opponent, rng.randint(-spread, spread))
            move = engine.play(board, chess.engine.Limit(nodes=NODES + extra), game=number).move
            assert move is not None
            board.push(move)
    game = chess.pgn.Game.from_board(board)
    white, black = (NAME, "Opponent") if color else ("Opponent", NAME)
    result = board.result() if board.is_checkmate() else "1/2-1/2"
    game.headers.update(White=white, Black=black, Round=str(number), Result=result)
    return game


def series(data: Path, learns: bool, games: int, spread: int) -> tuple[list[float], float]:
    """The scores, and how often a game occurs on average."""
    records = data.with_suffix(".games")
    records.mkdir()
    command = [PROGRAM, "--data", str(data), "uci", "--book", "main"]
    command += ["--learn", "--games", str(records), "--player", NAME] * learns
    scores = []
    distinct: Counter[tuple[object, ...]] = Counter()
    with (
        chess.engine.SimpleEngine.popen_uci(command) as bot,
        chess.engine.SimpleEngine.popen_uci(OPPONENT) as opponent,
    ):
        for number in range(games):
            game = play(bot, opponent, number, spread)
            (records / f"{number}.pgn").write_text(f"{game}\n\n")
            of_white = {"1-0": 1.0, "0-1": 0.0}.get(game.headers["Result"], 0.5)
            scores.append(of_white if game.headers["White"] == NAME else 1 - of_white)
            distinct[(number % 2, *game.mainline_moves())] += 1
    fifths = " ".join(
        f"{statistics.mean(scores[k * games // 5 : (k + 1) * games // 5]):.0%}" for k in range(5)
    )
    print(
        f"{data.name:9}{statistics.mean(scores):.1%} of {games}, {len(distinct)} distinct; by fifths {fifths}"
    )
    return scores, sum(times * times for times in distinct.values()) / games


def elo(scores: list[float], repetition: float) -> tuple[float, float]:
    """With its standard error, to which a repeated game is no new evidence."""
    mean, error = statistics.mean(scores), statistics.stdev(scores) / math.sqrt(len(scores) / repetition)
    return 400 * math.log10(mean / (1 - mean)), error * 400 / (math.log(10) * mean * (1 - mean))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--spread", type=int, default=200, help="by how many nodes the opponent's limit varies")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        frozen, learning = Path(scratch, "frozen"), Path(scratch, "learning")
        subprocess.run([PROGRAM, "--data", frozen, "evolve"], check=True, capture_output=True)
        shutil.copytree(frozen, learning)
        before, before_error = elo(*series(frozen, False, arguments.games, arguments.spread))
        after, after_error = elo(*series(learning, True, arguments.games, arguments.spread))
    print(f"learning gains {after - before:+.0f} ± {1.96 * math.hypot(before_error, after_error):.0f} Elo")


if __name__ == "__main__":
    main()
