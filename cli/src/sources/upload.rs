use anyhow::Result;
use evobook_api::{intake::batches, request};
use evobook_book::{
    BookId,
    archive::{Importer, Manifest, RunId},
};
use evobook_proto::v1::Pages;
use indicatif::HumanBytes;

use crate::{client::Client, output::Progress};

/// Games that a coordinator has stored, and that are in no book yet.
pub struct Uploaded {
    pub run: RunId,
    manifest: Manifest,
}

impl Uploaded {
    /// The request that makes them part of a book.
    pub fn ending(
        self,
        book: String,
        began_in: Option<BookId>,
        private: bool,
    ) -> request::EndImport {
        request::EndImport {
            book,
            began_in,
            run: self.run,
            manifest: self.manifest,
            private,
        }
    }
}

/// Sends what an importer has read.
pub async fn upload(
    client: &mut Client,
    importer: Importer,
    progress: &mut Option<Progress>,
) -> Result<Uploaded> {
    let run = RunId(uuid::Uuid::new_v4().into_bytes());
    let mut show = |doing: &str, bytes: usize| {
        if let Some(progress) = progress {
            progress.set(
                None,
                &format!("{doing} {} of games", HumanBytes(bytes as u64)),
            );
        }
    };
    let (manifest, batches) = batches(importer);
    let mut sent = 0;
    for batch in batches {
        let pages = batch?;
        sent += pages.iter().map(Vec::len).sum::<usize>();
        show("Storing", sent);
        let run = serde_json::to_string(&run)?;
        client.put_pages(Pages { run, pages }).await?;
    }
    show("Counting the positions of", sent);
    Ok(Uploaded { run, manifest })
}
