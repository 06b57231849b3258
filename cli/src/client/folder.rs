//! The data folder, and what commands leave in it for each other beside the store.
//!
//! Whether a process is alive is always told by a file lock, which no crash can leave behind.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use evobook_book_store::{PostgresStore, SledStore, Store, StoreError, private};
use evobook_game::{Hash, spare_copy};
use evobook_worker::Invocation;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{migrate, privacy};
use crate::{
    global::Global,
    output::{earlier_file, files},
};

const ADDRESS: &str = "coordinator.json";
/// The lock that is held while the coordinator's address is good.
const ADDRESS_LOCK: &str = "coordinator.lock";
/// The lock that `serve` holds from before it has the store. Other commands give way to it.
const SERVE_LOCK: &str = "serve.lock";
/// An empty file that is there if the latest `serve` had `--private`.
const PRIVATE_MARK: &str = "serve.private";
/// Shared by commands that are changing something through another command's coordinator.
const USE_LOCK: &str = "use.lock";

#[derive(Clone)]
pub struct DataFolder {
    path: PathBuf,
    /// The URL of a store that takes the place of the folder's own.
    database: Option<String>,
}

/// How to reach the coordinator that runs on a folder.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// The port for commands on this machine, which has no TLS.
    pub url: String,
    /// The address that it listens on for everybody.
    pub pages: String,
    /// That address as people must write it. A coordinator of another release, which is then refused, gives none.
    #[serde(default)]
    pub public: String,
    pub secret: String,
    /// Stands for the URL of its store, unless that is the folder's own.
    pub database: Option<Hash>,
}

impl DataFolder {
    pub fn new(global: &Global) -> Result<DataFolder> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("evobook"));
        let path = global
            .data
            .clone()
            .or_else(usual)
            .context("there is no home folder: give --data DIR")?;
        privacy::close_if_used(&path);
        migrate::run(&path);
        Ok(DataFolder {
            path: std::path::absolute(path)?,
            database: global.store.clone().filter(|url| !url.is_empty()),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the folder has no data.
    /// It is for a command that would report success on an empty folder, which a mistyped `--data` would make.
    pub fn require_data(&self) -> Result<()> {
        let has_data = self.database.is_some()
            || ["format", "sled"]
                .iter()
                .any(|name| self.path.join(name).exists())
            || self.running_coordinator().is_some();
        ensure!(
            has_data,
            "there is no Evobook data in {}: name the data folder with --data",
            self.path.display()
        );
        Ok(())
    }

    /// An output in the place of one of the store's files would keep the folder from opening.
    pub(super) fn refuse_own_file(&self, output: &Path) -> Result<()> {
        let (Ok(output), Ok(folder)) = (output.canonicalize(), self.path.canonicalize()) else {
            return Ok(());
        };
        ensure!(
            !output.starts_with(folder.join("sled")) && output != folder.join("format"),
            "{} is part of the data: write to another name",
            output.display()
        );
        Ok(())
    }

    pub fn database(&self) -> Option<Hash> {
        self.database.as_ref().map(|url| Hash::of(url.as_bytes()))
    }

    /// The store's name for messages. It is never the database's URL, which may hold a password.
    pub fn store_name(&self) -> String {
        if self.database.is_some() {
            "a PostgreSQL database".into()
        } else {
            self.path.display().to_string()
        }
    }

    /// The database, or else the folder's own store; none while another process has that.
    pub fn open_store(&self) -> Result<Option<Arc<dyn Store>>> {
        if let Some(url) = &self.database {
            return Ok(Some(Arc::new(
                PostgresStore::open(url).context("cannot open --store")?,
            )));
        }
        SledStore::check(&self.path)
            .with_context(|| format!("cannot open {}", self.path.display()))?;
        self.create()?;
        match SledStore::open_or_rescue(&self.path, evobook_book::unused_imports) {
            Ok(store) => Ok(Some(store)),
            Err(StoreError::Locked) => Ok(None),
            Err(error) => {
                Err(error).with_context(|| format!("cannot open {}", self.path.display()))
            }
        }
    }

    /// The address stands until the returned file is closed.
    pub fn announce(&self, address: &Address) -> Result<File> {
        let path = self.path.join(ADDRESS);
        // The folder may have other uses, and a file of that name which is not ours.
        if earlier_file::holds_something(&path) && self.recall::<Address>(ADDRESS).is_none() {
            spare_copy::keep(&path)?;
        }
        // On a full disk, the new address needs the room of the last one.
        fs::remove_file(path).ok();
        self.remember(ADDRESS, address)?;
        let lock = self.lock_file(ADDRESS_LOCK)?;
        lock.lock()?;
        Ok(lock)
    }

    pub fn running_coordinator(&self) -> Option<Address> {
        self.is_locked(ADDRESS_LOCK)
            .then(|| self.recall(ADDRESS))
            .flatten()
    }

    /// Claims the folder for `serve` until the returned file is closed; none if it is taken.
    pub fn claim_for_serving(&self) -> Result<Option<File>> {
        SledStore::check(self.path())
            .with_context(|| format!("cannot open {}", self.path().display()))?;
        let lock = self.lock_file(SERVE_LOCK)?;
        while lock.try_lock().is_err() {
            if self.is_served() {
                return Ok(None);
            }
        }
        Ok(Some(lock))
    }

    /// A command's own coordinator takes the place of `serve` while that is away, and must not show more than it did.
    pub fn set_private(&self, is_private: bool) -> Result<()> {
        let mark = self.path.join(PRIVATE_MARK);
        if is_private {
            self.lock_file(PRIVATE_MARK)?;
        } else if mark.exists() {
            fs::remove_file(&mark).with_context(|| format!("cannot delete {}", mark.display()))?;
        }
        Ok(())
    }

    pub fn is_private(&self) -> bool {
        self.path.join(PRIVATE_MARK).exists()
    }

    pub(super) fn use_lock(&self) -> Result<File> {
        self.lock_file(USE_LOCK)
    }

    pub fn is_served(&self) -> bool {
        self.is_locked(SERVE_LOCK)
    }

    /// Whether `serve` waits for a store that cannot be shared.
    pub fn is_store_wanted(&self) -> bool {
        self.database.is_none() && self.is_served()
    }

    pub fn remember_program(&self, hash: Hash, invocation: &Invocation) -> Result<()> {
        self.remember(&format!("offers/program-{hash}"), invocation)
    }

    pub fn program(&self, hash: Hash) -> Option<Invocation> {
        self.recall(&format!("offers/program-{hash}"))
    }

    /// Notes that the user named this git source, so that their own cores may build it.
    pub fn remember_source(&self, url: &str) -> Result<()> {
        self.remember(&format!("offers/source-{}", Hash::of(url.as_bytes())), &url)
    }

    pub fn knows_source(&self, url: &str) -> bool {
        self.recall::<String>(&format!("offers/source-{}", Hash::of(url.as_bytes())))
            .is_some()
    }

    pub fn remember_syzygy(&self, tables: &Path) -> Result<()> {
        self.remember("offers/syzygy", &std::path::absolute(tables)?)
    }

    pub fn syzygy(&self) -> Option<PathBuf> {
        self.recall("offers/syzygy")
    }

    /// Keeps a value in a file that only the owner can read.
    pub fn remember(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::replace(&self.place_for(name)?, &serde_json::to_vec_pretty(value)?)
    }

    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path.join(name)).ok()?).ok()
    }

    pub fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.place_for(name)?;
        private::open_file(&path).with_context(|| format!("cannot open {}", path.display()))
    }

    /// Makes the folder if need be, for its owner alone.
    pub fn create(&self) -> Result<()> {
        privacy::prepare(&self.path)
            .with_context(|| format!("cannot make the folder {}", self.path.display()))
    }

    fn is_locked(&self, name: &str) -> bool {
        File::open(self.path.join(name))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn place_for(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        let folder = path.parent().unwrap_or(&self.path);
        self.create()?;
        private::create_folder(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        Ok(path)
    }
}
