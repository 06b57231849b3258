use anyhow::Result;
use evobook_api::request;
use evobook_book::{
    BookId,
    archive::{Importer, Manifest, RunId},
};
use evobook_proto::v1::Pages;

use crate::{client::Client, output::Progress};

/// With the largest block on top, a call still fits a message.
const FULL_CALL_BYTES: usize = 1 << 20;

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
    let ((manifest, mut blocks), mut sent) = (importer.finish(), 0);
    loop {
        let (mut pages, mut bytes) = (Vec::new(), 0);
        while bytes < FULL_CALL_BYTES
            && let Some(block) = blocks.next().transpose()?
        {
            bytes += block.len();
            pages.push(block);
        }
        sent += bytes as u64;
        let doing = if pages.is_empty() {
            "Counting the positions of"
        } else {
            "Storing"
        };
        progress.iter_mut().for_each(|progress| {
            progress.set(
                None,
                &format!("{doing} {} of games", indicatif::HumanBytes(sent)),
            )
        });
        if pages.is_empty() {
            return Ok(Uploaded { run, manifest });
        }
        client
            .put_pages(Pages {
                run: serde_json::to_string(&run)?,
                pages,
            })
            .await?;
    }
}
