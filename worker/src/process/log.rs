use std::{fs::File, io::Write, path::Path, sync::Arc, time::Instant};

use crate::WorkerError;

/// A file with all that was said to and by some programs.
#[derive(Clone)]
pub(crate) struct Log {
    file: Arc<File>,
    opened: Instant,
}

impl Log {
    pub fn open(path: &Path) -> Result<Log, WorkerError> {
        let file = File::options().create(true).append(true).open(path);
        let file = file.map_err(|error| {
            WorkerError::Settings(format!("cannot write {}: {error}", path.display()))
        })?;
        Ok(Log {
            file: Arc::new(file),
            opened: Instant::now(),
        })
    }

    /// Logs a line in one write, so that the lines of several cores do not mix. A full disk must not cost a game.
    pub fn record(&self, process: u32, mark: &str, line: &[u8]) {
        let seconds = self.opened.elapsed().as_secs_f64();
        let line = String::from_utf8_lossy(line);
        let _ =
            (&*self.file).write_all(format!("{seconds:.6} {process} {mark}{line}\n").as_bytes());
    }
}
