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
use evobook_api::{ApiError, DEFAULT_BOOK, ImportReport, Role};
use evobook_book::archive::{FilterText, Importer, Manifest, Notice, RunId, USUAL_PLIES};
use evobook_coordinator::{
    Caller,
    services::{Services, blocking},
};
use maud::{Markup, html};
use tokio_util::sync::CancellationToken;

use crate::{
    Shared,
    parts::{filter_fields, widgets::problem},
    viewer::Viewer,
};

pub const MOST_BYTES: usize = 256 << 20;
const MOST_FILES: usize = 100;
const MOST_FIELD_BYTES: usize = 1 << 10;
const SKIPS_SHOWN: usize = 5;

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
            label.switch { input type="checkbox" name="private" value="true" checked[draft.private]; "Keep the book private" }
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
    if length.is_some_and(|length| length > MOST_BYTES) {
        return Err(too_large());
    }
    let (draft, files) = read(&viewer, form).await?;
    let left = viewer.visitor.peer.left.clone();
    let (status, news) = match import(&services, author, draft.clone(), files, left).await {
        Ok(news) => (StatusCode::OK, news),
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
        super::page(&viewer, &book, &draft, news)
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
    let (mut draft, mut key, mut files) = (Draft::new(""), String::new(), Vec::new());
    while let Some(mut field) = form.next_field().await.map_err(broken)? {
        if let Some(name) = field.file_name().map(str::to_owned) {
            let mut file = tempfile::tempfile().map_err(no_room)?;
            while let Some(chunk) = field.chunk().await.map_err(broken)? {
                file.write_all(&chunk).map_err(no_room)?;
            }
            file.rewind().map_err(no_room)?;
            files.push((name, file));
            if files.len() > MOST_FILES {
                return Err(too_large());
            }
            continue;
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = field.chunk().await.map_err(broken)? {
            bytes.extend(chunk);
            if bytes.len() > MOST_FIELD_BYTES {
                return Err(ApiError::Invalid(format!(
                    "a field holds at most {MOST_FIELD_BYTES} bytes"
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

async fn import(
    services: &Arc<Services>,
    author: Caller,
    draft: Draft,
    files: Vec<(String, File)>,
    left: CancellationToken,
) -> Result<Markup, ApiError> {
    services.leadership.require_leader()?;
    let (
        run,
        by,
        Draft {
            book,
            filter,
            private,
        },
    ) = (
        RunId(uuid::Uuid::new_v4().into_bytes()),
        author.clone(),
        draft,
    );
    let name = book.clone();
    let has_left = left.clone();
    let prepare = move |services: &Services| {
        let filter = filter.read_for_import().map_err(ApiError::Invalid)?;
        let manifest = Manifest::of(files.iter().map(|(name, _)| &**name), USUAL_PLIES, &filter);
        let held = services.sources.held(&by, &name)?;
        let mut importer = Importer::new(manifest, filter, held.files).map_err(no_room)?;
        let (mut report, mut skips) = (ImportReport::default(), Vec::new());
        for (name, file) in files {
            let note = |notice: Notice| match notice {
                Notice::Skipped(bad) if skips.len() < SKIPS_SHOWN => {
                    skips.push(format!("{name}: skipped a game at {bad}"))
                }
                _ => {}
            };
            let file = WhileAskedFor {
                file,
                left: &has_left,
            };
            report.add(importer.add(&name, file, note).map_err(ApiError::invalid)?);
        }
        let all_skipped = skips
            .first()
            .filter(|_| report.imported + report.filtered + report.already_held == 0)
            .cloned();
        all_skipped
            .or(importer.unknown_player())
            .map_or(Ok(()), |complaint| Err(ApiError::Invalid(complaint)))?;
        let (manifest, blocks) = importer.finish();
        for block in blocks {
            services
                .sources
                .put_blocks(run, &[block.map_err(no_room)?])?;
        }
        Ok::<_, ApiError>((held.book, manifest, report, skips))
    };
    let (began_in, manifest, mut report, skips) = services.read(prepare).await?;
    if report.imported + report.already_held > 0 {
        report.finish(
            services
                .sources
                .finish_import(
                    author,
                    evobook_coordinator::services::Destination {
                        name: book,
                        began_in,
                    },
                    run,
                    manifest,
                    private,
                    left,
                )
                .await?,
        );
    }
    Ok(
        html! { p.notice.good role="status" { (report) } @for skip in skips { p.notice { (skip) } } },
    )
}

/// A file that can no longer be read once the browser has gone.
struct WhileAskedFor<'a> {
    file: File,
    left: &'a CancellationToken,
}

impl Read for WhileAskedFor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.is_cancelled() {
            return Err(io::Error::other("whoever sent it has left"));
        }
        self.file.read(buffer)
    }
}

fn too_large() -> ApiError {
    ApiError::Invalid(format!(
        "a page takes {MOST_FILES} files and {} MiB at most: use `evobook book import`",
        MOST_BYTES >> 20
    ))
}

fn no_room(error: impl std::fmt::Display) -> ApiError {
    ApiError::Unavailable(format!("the coordinator cannot keep the upload: {error}"))
}
