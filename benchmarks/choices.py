#!/usr/bin/env python3
"""Measures the centipawns that an engine's choice loses, by Stockfish, in the openings of club players."""

import argparse
import shlex
import statistics
from pathlib import Path

import chess
import chess.engine
from judge import losses
from program import STOCKFISH

# A short search changes its mind by chance, so each position is searched at several limits.
LIMITS = [18_000, 19_000, 20_000, 21_000, 22_000]
BLUNDER = 100


def positions_in(suite: Path) -> list[chess.Board]:
    """Each position of the suite, and the positions after the moves that a player would try there."""
    positions = []
    for entry in suite.read_text().splitlines():
        moves, _, tried = entry.partition("|")
        board = chess.Board()
        for san in moves.split():
            board.push_san(san)
        positions.append(board)
        for san in tried.split():
            after = board.copy()
            after.push_san(san)
            positions.append(after)
    return positions


def choice(engine: chess.engine.SimpleEngine, board: chess.Board, nodes: int) -> chess.Move:
    # A new game keeps one search from helping the next.
    move = engine.play(board, chess.engine.Limit(nodes=nodes), game=object()).move
    if move is None:
        raise SystemExit(f"An engine found no move in {board.fen()}")
    return move


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="lines of `MOVES | MOVES TO TRY`")
    parser.add_argument("engines", nargs="+", metavar="COMMAND", help="the UCI engines to compare")
    arguments = parser.parse_args()
    positions = positions_in(arguments.suite)

    choices: dict[str, list[list[chess.Move]]] = {}
    for command in arguments.engines:
        with chess.engine.SimpleEngine.popen_uci(shlex.split(command)) as engine:
            choices[command] = [[choice(engine, board, nodes) for nodes in LIMITS] for board in positions]

    lost: dict[str, list[int]] = {command: [] for command in choices}
    with chess.engine.SimpleEngine.popen_uci(STOCKFISH) as judge:
        for index, board in enumerate(positions):
            chosen = {move for moves in choices.values() for move in moves[index]}
            loss_of = losses(judge, board, chosen)
            for command, moves in choices.items():
                lost[command] += [loss_of[move] for move in moves[index]]

    for command, centipawns in lost.items():
        blunders = sum(loss >= BLUNDER for loss in centipawns)
        print(f"{command}: {statistics.mean(centipawns):.1f} cp a choice in {len(positions)} positions")
        print(f"  {blunders} of {len(centipawns)} choices lose {BLUNDER} cp or more")


if __name__ == "__main__":
    main()
