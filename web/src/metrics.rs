//! `/metrics`, in Prometheus's text format.

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use evobook_api::{ApiError, BookStats, Trust};
use evobook_campaigns::CampaignState;
use evobook_coordinator::services::{Scope, Services};

use super::{Shared, viewer::Viewer};

pub async fn serve(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
) -> Result<impl IntoResponse, ApiError> {
    let text = services
        .read(move |services| measure(services, &viewer.scope))
        .await?;
    Ok((
        [(
            header::CONTENT_TYPE,
            "text/plain; version=0.0.4; charset=utf-8",
        )],
        text,
    ))
}

fn measure(services: &Services, scope: &Scope) -> Result<String, ApiError> {
    let cluster = services.cluster.view();
    let campaigns = scope.campaigns.all();
    let books = scope.books.list()?.books;
    let (entries, pause, quarantined) = {
        let board = services.status.read();
        let quarantined = board
            .contributors
            .values()
            .filter(|found| found.standing == Trust::Quarantined);
        (
            board.ledger_entries,
            board.longest_pause_millis,
            quarantined.count() as u64,
        )
    };
    let mut text = String::new();
    for (name, help, value) in [
        (
            "leader",
            "1 while this coordinator accepts results.",
            services.require_room_for_results().is_ok().into(),
        ),
        ("workers", "Workers online.", cluster.workers),
        ("cores", "Cores of the workers online.", cluster.cores),
        (
            "jobs_queued",
            "Jobs that running campaigns have yet to lease.",
            cluster.jobs_queued,
        ),
        (
            "jobs_leased",
            "Jobs that workers hold.",
            cluster.jobs_leased,
        ),
        (
            "games_total",
            "Games accepted since the ledger began.",
            cluster.games,
        ),
        (
            "audits_pending",
            "Jobs that wait to be audited.",
            cluster.audits_pending,
        ),
        (
            "contributors_quarantined",
            "Contributors excluded by a failed audit.",
            quarantined,
        ),
        ("ledger_entries", "Entries in the ledger.", entries),
        (
            "writer_pause_milliseconds",
            "The longest that results waited for the writer, in the last 5 to 10 seconds.",
            pause,
        ),
    ] {
        text += &family(name, help, [(String::new(), value)]);
    }
    let stages = [
        CampaignState::Preflight,
        CampaignState::Running,
        CampaignState::Paused,
        CampaignState::Finished,
        CampaignState::Stopped,
        CampaignState::Failed,
    ];
    let by_stage = stages.map(|stage| {
        let count = campaigns
            .iter()
            .filter(|campaign| campaign.view.state == stage)
            .count();
        (label("state", &stage.to_string()), count as u64)
    });
    let by_book = |value: fn(&BookStats) -> u64| {
        books
            .iter()
            .map(move |book| (label("book", &book.name), value(book)))
    };
    text += &family("campaigns", "Campaigns in each state.", by_stage);
    text += &family(
        "book_games",
        "Games in each book.",
        by_book(|book| book.games),
    );
    text += &family(
        "book_positions",
        "Positions in each book.",
        by_book(|book| book.positions),
    );
    Ok(text)
}

fn family(name: &str, help: &str, samples: impl IntoIterator<Item = (String, u64)>) -> String {
    let kind = if name.ends_with("_total") {
        "counter"
    } else {
        "gauge"
    };
    let head = format!("# HELP evobook_{name} {help}\n# TYPE evobook_{name} {kind}\n");
    samples.into_iter().fold(head, |text, (labels, value)| {
        text + &format!("evobook_{name}{labels} {value}\n")
    })
}

fn label(name: &str, value: &str) -> String {
    format!(
        "{{{name}=\"{}\"}}",
        value
            .replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
    )
}
