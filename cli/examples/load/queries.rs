//! A player who walks down random lines of the book while results arrive.

use std::time::{Duration, Instant};

use anyhow::Result;
use evobook_game::Rng;
use evobook_proto::v1::{QueryRequest, books_client::BooksClient};

const PAUSE: Duration = Duration::from_millis(10);

/// The sorted times of its queries. It has a thread of its own, so as not to queue behind the workers.
pub async fn measure(url: String, length: Duration) -> Result<Vec<Duration>> {
    tokio::task::spawn_blocking(move || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(walk(&url, length))
    })
    .await?
}

async fn walk(url: &str, length: Duration) -> Result<Vec<Duration>> {
    let mut client = BooksClient::new(evobook_proto::connect(url, None, None)?);
    let began = Instant::now();
    let mut rng = Rng::new(1);
    let mut moves = String::new();
    let mut times = Vec::new();
    while began.elapsed() < length {
        let asked = Instant::now();
        let reply = client
            .query(QueryRequest {
                moves: moves.clone(),
                ..QueryRequest::default()
            })
            .await?
            .into_inner();
        times.push(asked.elapsed());
        moves = match reply
            .moves
            .get(rng.below(reply.moves.len() as u64) as usize)
        {
            Some(next) if moves.len() < 100 => format!("{moves} {}", next.uci),
            _ => String::new(),
        };
        tokio::time::sleep(PAUSE).await;
    }
    times.sort_unstable();
    Ok(times)
}
