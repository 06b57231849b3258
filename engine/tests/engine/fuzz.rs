//! Seeded damage to real commands. No input may crash or hang the program.

use crate::program;

const COMMANDS: [&str; 18] = [
    "uci",
    "ucinewgame",
    "ponderhit",
    "position startpos moves e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1g1",
    "position fen r3k2r/pP1q1ppp/8/2pPp3/8/8/PpPQ1PPP/R3K2R w KQkq c6 0 1 moves d5c6 b2a1q",
    "position fen r3k2r/pP1q1ppp/8/2pPp3/8/8/PpPQ1PPP/R3K2R w KQkq c6 0 1",
    "position fen 1r3kr1/8/8/8/8/8/8/1R3KR1 b GBgb - 98 200",
    "position fen k7/2Q5/8/8/8/8/8/4K3 b - - hmvc 3;",
    "position fen QQQQQQQB/Q6Q/Q6Q/Q7/8/8/Q5pp/K5bk w - - 0 1",
    "go depth 3 searchmoves e2e4 a1a2",
    "go wtime 30 btime 30 winc 1 binc 1 movestogo 2",
    "go ponder movetime 2 nodes 500",
    "go mate 1",
    "go perft 2",
    "setoption name MultiPV value 4",
    "setoption name UCI_Chess960 value true",
    "setoption name Seed value 12",
    "setoption name Move Overhead value 100",
];
const ODD_WORDS: [&str; 12] = [
    "-1",
    "0",
    "255",
    "4294967296",
    "99999999999999999999999",
    "1e400",
    "nan",
    "é♞",
    "moves",
    "value",
    "0000",
    "",
];
const ODD_BYTES: &[u8] = b"KQRBNPkqrbnp18/ -ah\0\r\t\xff\xc3";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn damaged_command(&mut self) -> Vec<u8> {
        let mut words: Vec<&str> = COMMANDS[self.below(COMMANDS.len())].split(' ').collect();
        let at = self.below(words.len());
        let other = self.below(words.len());
        match self.below(6) {
            0 | 1 => words[at] = ODD_WORDS[self.below(ODD_WORDS.len())],
            2 => words.swap(at, other),
            3 => words.truncate(at + 1),
            _ => {}
        }
        let mut bytes = words.join(" ").into_bytes();
        for _ in 0..self.below(3).min(bytes.len()) {
            let at = self.below(bytes.len());
            bytes[at] = ODD_BYTES[self.below(ODD_BYTES.len())];
        }
        bytes
    }
}

#[test]
fn damaged_commands_neither_crash_nor_hang() {
    let mut engine = program();
    let mut random = Random(2024);
    engine.send("setoption name Hash value 1");
    for _ in 0..1500 {
        for _ in 0..4 {
            engine.send(random.damaged_command());
        }
        // The odd positions that were accepted get a real search, too.
        engine.send("stop\ngo nodes 2000\nposition startpos\ngo perft 0");
        while engine.hear("Nodes searched:") != "1" {}
    }
    assert!(engine.finish());
    let count = |prefix| {
        engine
            .heard
            .iter()
            .filter(|line| line.starts_with(prefix))
            .count()
    };
    assert!(
        count("bestmove") > 1500
            && count("info string error") > 1000
            && count("info depth 3") > 500
    );
}
