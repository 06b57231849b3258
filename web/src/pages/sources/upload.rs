//! Importing the files that a page sends.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    sync::Arc,
};

use axum::{
    Extension,
    extract::{Multipart, State, multipart::MultipartError},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use evobook_api::{
    ApiError, DEFAULT_BOOK, Held, Role,
    intake::{Gathered, Intake, News, Portion, Remark, batches},
};
use evobook_book::archive::{FilterText, Importer, Manifest, RunId, USUAL_PLIES};
use evobook_coordinator::{
    Caller,
    services::{Destination, Services, blocking},
};
use maud::{Markup, html};
use tokio_util::sync::CancellationToken;

use crate::{
    Shared,
    parts::{filter_fields, text::sentence, widgets::problem},
    viewer::Viewer,
};

pub const MAX_BYTES: usize = 256 << 20;
const MAX_FILES: usize = 100;
const MAX_FIELD_BYTES: usize = 1 << 10;
const SKIPS_SHOWN: u64 = 5;
const HAS_LEFT: &str = "whoever sent it has left";

#[derive(Clone)]
pub struct Draft {
    book: String,
    filter: FilterText,
    private: bool,
}

impl Draft {
    pub fn new(book: &str) -> Draft {
        let book = if book.is_empty() { DEFAULT_BOOK } else { book }.into();
        Draft {
            book,
            filter: FilterText::default(),
            private: false,
        }
    }
}

pub fn form(viewer: &Viewer, draft: &Draft) -> Markup {
    html! {
        form.card.fields method="post" action="/book/import" enctype="multipart/form-data" {
            h2 { "Add games" }
            (viewer.key_field())
            label.drop { "Drop a PGN here, or choose one: games or a study, plain or packed" input type="file" name="file" multiple required; }
            label { "Into this book, which may be a new one" input name="book" value=(draft.book) required spellcheck="false" autocapitalize="off"; }
            (filter_fields::draw(&draft.filter, "Whose games they are"))
            label.switch { input type="checkbox" name="private" value="true" checked[draft.private]; "Keep the book private, as a new book of a player's games or of a study is anyway" }
            button.primary { "Import" }
        }
    }
}

pub async fn receive(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    headers: HeaderMap,
    form: Multipart,
) -> Result<Response, ApiError> {
    let author = viewer.visitor.with_role(Role::Author)?;
    let length = headers
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if length.is_some_and(|length| length > MAX_BYTES) {
        return Err(too_large());
    }
    let (draft, files) = read(&viewer, form).await?;
    let left = viewer.visitor.peer.left.clone();
    let (status, news) = match import(&services, author, draft.clone(), files, left).await {
        Ok(answer) => answer,
        Err(error) => (
            error.http_status(),
            problem(&format!("nothing was imported: {error}")),
        ),
    };
    let page = move || {
        let book = viewer
            .scope
            .books
            .stats(&draft.book)
            .map_or(String::new(), |book| book.name);
        super::page(&viewer, &book, &draft, news, None)
    };
    Ok((status, blocking(page).await?).into_response())
}

async fn read(
    viewer: &Viewer,
    mut form: Multipart,
) -> Result<(Draft, Vec<(String, File)>), ApiError> {
    let broken = |error: MultipartError| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => ApiError::Invalid(format!("the upload broke off: {}", error.body_text())),
    };
    let mut draft = Draft::new("");
    let mut key = String::new();
    let mut files = Vec::new();
    while let Some(mut field) = form.next_field().await.map_err(broken)? {
        if let Some(name) = field.file_name().map(str::to_owned) {
            let mut file = tempfile::tempfile().map_err(no_room)?;
            while let Some(chunk) = field.chunk().await.map_err(broken)? {
                file.write_all(&chunk).map_err(no_room)?;
            }
            file.rewind().map_err(no_room)?;
            files.push((name, file));
            if files.len() > MAX_FILES {
                return Err(too_large());
            }
            continue;
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = field.chunk().await.map_err(broken)? {
            bytes.extend(chunk);
            if bytes.len() > MAX_FIELD_BYTES {
                return Err(ApiError::Invalid(format!(
                    "a field holds at most {MAX_FIELD_BYTES} bytes"
                )));
            }
        }
        let text = String::from_utf8_lossy(&bytes).trim().to_owned();
        match field.name().unwrap_or_default() {
            "key" => key = text,
            "book" => draft.book = text,
            "private" => draft.private = true,
            name => draft.filter.set(name, text),
        }
    }
    viewer.check_key(&key).map(|()| (draft, files))
}

/// Gives the page's status and its news.
async fn import(
    services: &Arc<Services>,
    author: Caller,
    draft: Draft,
    files: Vec<(String, File)>,
    left: CancellationToken,
) -> Result<(StatusCode, Markup), ApiError> {
    services.leadership.require_leader()?;
    let asker = author.clone();
    let name = draft.book.clone();
    let held = services.read(move |services| services.sources.held(&asker, &name));
    let held = held.await?;
    let book = Destination {
        name: draft.book,
        began_in: held.book,
    };
    let filter = draft.filter.clone();
    let has_left = left.clone();
    let (gathered, remarks) = blocking(move || gather(&filter, held, files, &has_left)).await?;
    let mut report = gathered.report;
    // An import of nothing new still tells who can read its book, and makes it private if asked.
    if report.has_news() || book.began_in.is_some() && !gathered.has_failed {
        let run = RunId(uuid::Uuid::new_v4().into_bytes());
        let store = move |services: &Services| {
            let (manifest, batches) = batches(gathered.importer);
            for batch in batches {
                services.sources.put_blocks(run, &batch.map_err(no_room)?)?;
            }
            Ok::<_, ApiError>(manifest)
        };
        let manifest = services.read(store).await?;
        let sources = &services.sources;
        let finished = sources.finish_import(author, book, run, manifest, draft.private, left);
        report.finish(finished.await?);
    }
    let is_refused = gathered.has_failed && report.book.is_none();
    let news = html! {
        @if !is_refused { p.notice.good role="status" { (report) } }
        @if let Some(readers) = report.readers() { p.notice { (with_commands(&readers)) } }
        @if let Some(warning) = report.not_theirs(&draft.filter.player) {
            p.notice { (sentence(&format!("{warning}: a new name for the book starts one that is"))) }
        }
        @for remark in &remarks {
            @match remark {
                Remark::Note(text) | Remark::Warning(text) => p.notice { (text) },
                Remark::Failure(text) => (problem(text)),
            }
        }
    };
    if is_refused {
        Ok((StatusCode::BAD_REQUEST, news))
    } else {
        Ok((StatusCode::OK, news))
    }
}

/// What stands between backticks is for typing.
fn with_commands(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Reads the uploaded files into an import. It blocks the calling thread.
fn gather(
    filter: &FilterText,
    held: Held,
    files: Vec<(String, File)>,
    left: &CancellationToken,
) -> Result<(Gathered, Vec<Remark>), ApiError> {
    let filter = filter.read_for_import().map_err(ApiError::Invalid)?;
    let names = files.iter().map(|(name, _)| name.as_str());
    let manifest = Manifest::of(names, USUAL_PLIES, &filter);
    let importer = Importer::new(manifest, filter, held.files).map_err(no_room)?;
    let mut intake = Intake::new(importer, SKIPS_SHOWN);
    let mut remarks = Vec::new();
    for (name, file) in files {
        let keep_remarks = |news: News| {
            if let News::Remark(remark) = news {
                remarks.push(remark);
            }
        };
        let file = WhileAskedFor { file, left };
        intake
            .read(&name, Portion::Whole, file, keep_remarks)
            .map_err(no_room)?;
        if left.is_cancelled() {
            return Err(ApiError::Unavailable(HAS_LEFT.into()));
        }
    }
    Ok((intake.finish().map_err(ApiError::invalid)?, remarks))
}

/// A file that can no longer be read once the browser has gone.
struct WhileAskedFor<'a> {
    file: File,
    left: &'a CancellationToken,
}

impl Read for WhileAskedFor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.is_cancelled() {
            return Err(io::Error::other(HAS_LEFT));
        }
        self.file.read(buffer)
    }
}

fn too_large() -> ApiError {
    ApiError::Invalid(format!(
        "a page takes {MAX_FILES} files and {} MiB at most: use `evobook book import`",
        MAX_BYTES >> 20
    ))
}

fn no_room(error: impl std::fmt::Display) -> ApiError {
    ApiError::Unavailable(format!("the coordinator cannot keep the upload: {error}"))
}
