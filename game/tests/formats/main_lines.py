"""Prints each game of the PGN file named in argv as python-chess reads it: FEN, moves and result."""

import sys

import chess
import chess.pgn


def main() -> None:
    with open(sys.argv[1], encoding="utf-8-sig", errors="replace") as file:
        while (game := chess.pgn.read_game(file)) is not None:
            board = game.board()
            if game.errors or board.uci_variant != "chess":
                print("skipped")
                continue
            fen = board.fen()
            moves = []
            for move in game.mainline_moves():
                moves.append(board.uci(move, chess960=True))
                board.push(move)
            print(fen, " ".join(moves), game.headers["Result"], sep="|")


if __name__ == "__main__":
    main()
