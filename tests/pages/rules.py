"""The script's rules of chess, held to python-chess."""

import random

import chess
from served import program, serve

from pages.driver import PageTest, run_script

PLAY_THROUGH = """
const [fen, words] = arguments;
return import(new URL("rules.js", document.querySelector("script[src]").src)).then((rules) => {
  let position = rules.parseFen(fen);
  return words.map((word) => {
    const legal = rules.legalMoves(position).map((move) => rules.san(position, move));
    position = rules.play(position, rules.parseSan(position, word));
    return legal.sort().join(" ");
  });
});
"""


class Rules(PageTest):
    def test_random_games_have_the_same_legal_moves(self) -> None:
        chance, games, expected = random.Random(1), [], []
        for index in range(40):
            board = chess.Board.from_chess960_pos(chance.randrange(960)) if index % 2 else chess.Board()
            fen, words, legal = board.fen(), list[str](), list[str]()
            while len(words) < 150 and (moves := list(board.legal_moves)):
                legal.append(" ".join(sorted(board.san(move).rstrip("+#") for move in moves)))
                rare = [move for move in moves if board.is_castling(move) or board.is_en_passant(move)]
                words.append(board.san_and_push(chance.choice(rare or moves)).rstrip("+#"))
            games.append((fen, words))
            expected.append(legal)
        self.assertGreater(sum(word.startswith("O-O") for _, words in games for word in words), 10)
        self.__class__.served = self.enterContext(serve(program()))
        self.visit("/")
        for game, right in zip(games, expected, strict=True):
            self.assertEqual(run_script(PLAY_THROUGH, *game), right, game)
