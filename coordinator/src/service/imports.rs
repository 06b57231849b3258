//! The coordinator's half of an import: the client sorts, and this stores and publishes.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use evobook_book_store::{
    Summary,
    archive::{self, Archive, Manifest, RunId, UploadError},
};

use super::Service;
use crate::{
    api::{ApiError, BookStats},
    campaign::check_book_name,
};

/// The pages of an import that has been silent for this long are deleted by the next one.
const ABANDONED: Duration = Duration::from_secs(600);

/// When each unfinished import last sent pages.
#[derive(Default)]
pub(super) struct UnderWay(Mutex<HashMap<RunId, Instant>>);

impl Service {
    pub fn put_pages(&self, run: RunId, pages: Vec<Vec<u8>>) -> Result<(), ApiError> {
        let is_first = self.imports.with(|runs| runs.insert(run, Instant::now()).is_none());
        if is_first && Summary::all(self.store())?.iter().any(|book| book.archive.uses(run)) {
            self.imports.with(|runs| runs.remove(&run));
            return Err(ApiError::invalid("that import has already finished"));
        }
        Ok(archive::write_pages(self.store(), run, pages)?)
    }

    pub(super) fn imported(&self, book: &str) -> Result<Archive, ApiError> {
        check_book_name(book)?;
        Ok(Summary::load(self.store(), book)?.map(|summary| summary.archive).unwrap_or_default())
    }

    pub(super) async fn finish_import(
        self: &Arc<Self>,
        book: String,
        run: RunId,
        manifest: Manifest,
    ) -> Result<BookStats, ApiError> {
        self.maintain(async move |service| {
            let name = book.clone();
            let archive = service.read(move |service| {
                // Swept now and not afterwards, when a query may still be reading the runs that a merge replaced.
                service.sweep_runs(run)?;
                Ok::<_, ApiError>(service.imported(&name)?.with(service.store(), run, &manifest)?)
            });
            let (archive, name) = (archive.await?, book.clone());
            service.driver.run(move |cluster| Ok(cluster.set_archive(name, archive)?)).await?;
            service.imports.with(|runs| runs.remove(&run));
            service.read(move |service| service.book(&book)).await
        })
        .await
    }

    fn sweep_runs(&self, finishing: RunId) -> Result<(), ApiError> {
        let under_way: Vec<RunId> = self.imports.with(|runs| {
            runs.retain(|_, last_pages| last_pages.elapsed() < ABANDONED);
            runs.keys().copied().chain([finishing]).collect()
        });
        let books = Summary::all(self.store())?;
        Ok(archive::sweep(self.store(), books.iter().map(|book| &book.archive), &under_way)?)
    }
}

impl UnderWay {
    fn with<T>(&self, change: impl FnOnce(&mut HashMap<RunId, Instant>) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl From<UploadError> for ApiError {
    fn from(error: UploadError) -> ApiError {
        match error {
            UploadError::Store(error) => error.into(),
            other => ApiError::invalid(other),
        }
    }
}
