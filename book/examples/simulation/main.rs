//! Grows books by the real rule in a made-up world, where what a book gains is known exactly.
//!
//!     cargo run --release -p evobook-book --example simulation -- --seconds 90,900 --books 16
//!
//! The world's spreads and noises are those that `benchmarks/book_fit.py` measures in real games. To compare two
//! rules, run it before and after a change: the books of both runs meet the same worlds.

mod cluster;
mod measures;
mod players;
mod world;

use clap::Parser;
use cluster::Cluster;
use evobook_book::{Training, learning::Rule};
use evobook_book_store::StoreError;
use evobook_game::{Limit, Z95, job::Side};
use measures::Measures;
use world::World;

/// So many searches at the book's limit take one core a second.
const LIMITS_A_SECOND: f64 = 1_300.0;

#[derive(Parser)]
struct Flags {
    /// The CPU seconds after which each book is measured.
    #[arg(long, value_delimiter = ',', default_value = "90")]
    seconds: Vec<f64>,
    /// How many books to take the mean of.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u64).range(2..))]
    books: u64,
    /// Train against the stranger, as `evolve --against` does.
    #[arg(long)]
    against: bool,
    #[arg(long, default_value_t = Rule::default().result_weight)]
    result_weight: f64,
    #[arg(long, default_value_t = Rule::default().variety)]
    variety: f64,
    #[arg(long, default_value_t = Rule::default().search_factor)]
    search_factor: u32,
    #[arg(long, default_value_t = Rule::default().cover)]
    cover: u16,
}

fn main() -> Result<(), StoreError> {
    let flags = Flags::parse();
    let mut measured = vec![Vec::new(); flags.seconds.len()];
    for seed in 1..=flags.books {
        let world = World::new(seed);
        let mut cluster = Cluster::new(&world, flags.training());
        for (seconds, books) in flags.seconds.iter().zip(&mut measured) {
            cluster.work_until(seconds * LIMITS_A_SECOND)?;
            books.push(Measures::of(&world, &cluster)?);
        }
    }
    for (seconds, books) in flags.seconds.iter().zip(measured) {
        println!("After {seconds} CPU seconds, with 95% intervals");
        for (name, figure) in measures::FIGURES {
            let values = Vec::from_iter(books.iter().map(figure));
            let (mean, margin) = mean_with_margin(&values);
            println!("  {name:36}{mean:9.1} ± {margin:.1}");
        }
    }
    Ok(())
}

impl Flags {
    fn training(&self) -> Training {
        let limit = Limit::Nodes(players::NODES);
        let stranger = Side::new("stranger", players::engine(1), limit);
        Training {
            engine: players::own_engine(),
            program_name: None,
            limit,
            rule: Rule {
                result_weight: self.result_weight,
                variety: self.variety,
                search_factor: self.search_factor,
                cover: self.cover,
                ..Rule::default()
            },
            against: Vec::from_iter(self.against.then_some(stranger)),
        }
    }
}

fn mean_with_margin(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, Z95 * (squares / (count - 1.0) / count).sqrt())
}
