//! `login`: a link that logs a browser in.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{client::Client, exit::Exit, output};

pub async fn run(client: &mut Client, json: bool) -> Result<Exit> {
    ensure!(
        !client.is_hosted(),
        "nothing serves the pages of {}: run `evobook serve`, or name a cluster with --server",
        client.folder().path().display()
    );
    let way_in = client.way_in("").await?;
    let answer = json!({
        "url": way_in.url,
        "name": way_in.link.name,
        "seconds": way_in.link.seconds,
    });
    output::show(json, &answer, |_| output::one_line(&way_in.url))?;
    if !json {
        output::note(way_in.terms());
    }
    Ok(Exit::Done)
}
