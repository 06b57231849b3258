//! What an engine's text can refer to in a command: this machine's programs, repositories and files, and the cluster's.

use std::{
    env, fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, bail, ensure};
use evobook_api::{BookList, BookStats, ClusterView, MAX_BLOB_BYTES, request};
use evobook_campaigns::{
    Origin,
    engine_text::{EngineText, Lookup, distinct_labels, resolve},
};
use evobook_game::{
    Hash, Limit,
    job::{Engine, EngineId, Side},
    notation::program::{Meaning, Offer, id_by_name},
    polyglot,
};
use evobook_worker::{Inputs, Invocation, Program, place_of, program_id};

use super::programs;
use crate::{
    client::Client,
    limited_file,
    output::{self, files::expand_home},
    project::Project,
};

pub struct Engines<'a> {
    pub client: &'a mut Client,
    /// Whether some program is one of this machine's.
    pub names_a_path: bool,
    /// Where the engines that are commits come from.
    pub origin: Option<Origin>,
    pub(super) project: Option<Rc<Project>>,
    /// The base, if a test has looked it up at the team's repository.
    pub(super) base: Option<Base>,
    pub(super) offers: ClusterView,
    /// A name whose meaning rests on the word of untrusted workers.
    doubtful: Option<String>,
    /// Whether programs are started to find what they load, which their ids then cover.
    finds_inputs: bool,
}

/// The commit that the name of the project's base stands for in a test.
pub(super) struct Base {
    pub branch: String,
    pub commit: String,
}

/// A program by its bare name, where a shell would find it or where Debian puts engines.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain([PathBuf::from("/usr/games")]);
    folders
        .map(|folder| folder.join(format!("{name}{}", env::consts::EXE_SUFFIX)))
        .find(|path| is_program(path))
}

impl Engines<'_> {
    pub async fn new(client: &mut Client) -> Result<Engines<'_>> {
        let offers = client.call(request::GetCluster).await?;
        Ok(Engines {
            offers,
            client,
            names_a_path: false,
            doubtful: None,
            finds_inputs: true,
            origin: None,
            project: None,
            base: None,
        })
    }

    /// Refuses what strangers alone have said, unless the author accepts their word.
    pub fn check_trust(&self, allow_untrusted: bool) -> Result<()> {
        match &self.doubtful {
            Some(name) if !allow_untrusted => bail!(
                "only untrusted workers offer {name:?}, so it could be any program: give the path of yours, \
                 have the operator run `evobook contributor trust NAME`, or accept theirs with --allow-untrusted"
            ),
            _ => Ok(()),
        }
    }

    pub fn builtin(&self) -> EngineId {
        EngineId::Builtin(self.offers.builtin.clone())
    }

    /// An engine that a book recorded, as it can play today.
    pub fn revive(&mut self, engine: &mut Engine) {
        if matches!(engine.id, EngineId::Builtin(_)) {
            engine.id = self.builtin();
        }
        self.lend_program(&engine.id);
    }

    /// Has the command lend its cores, if the engine is a program that this machine remembers.
    pub fn lend_program(&mut self, id: &EngineId) {
        let &EngineId::Program(hash) = id else {
            return;
        };
        let offers = &self.offers.programs;
        let is_offered = offers.iter().any(|program| program.hash == hash);
        // The offer may be that of a command which is about to end, so cores at hand are always lent.
        let is_wanted = !is_offered || !self.client.is_remote();
        self.names_a_path |= is_wanted && self.client.folder().program(hash).is_some();
    }

    /// Forgets what workers offer.
    /// It is for engines that run on this machine and outside any campaign, whose results join no others.
    pub fn forget_workers(&mut self) {
        self.offers.programs.clear();
        self.finds_inputs = false;
    }

    pub(super) fn is_offered(&self, name: &str) -> bool {
        self.offers
            .programs
            .iter()
            .any(|program| program.name == name)
    }

    /// Pins each engine as a side. Engines with equal names get names that tell them apart.
    pub async fn sides(&mut self, texts: &[EngineText], limit: Option<Limit>) -> Result<Vec<Side>> {
        let texts = texts.iter().map(|text| self.as_branch(text));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let mut sides = Vec::new();
        for (text, name) in texts.iter().zip(distinct_labels(&texts)) {
            let side = self.pin(text, limit).await?;
            sides.push(Side { name, ..side });
        }
        Ok(sides)
    }

    /// `limit` holds unless the text has its own.
    pub async fn side(&mut self, text: &EngineText, limit: Option<Limit>) -> Result<Side> {
        let text = self.as_branch(text)?;
        self.pin(&text, limit).await
    }

    async fn pin(&mut self, text: &EngineText, limit: Option<Limit>) -> Result<Side> {
        let mut side = resolve(text, limit, self).await?;
        self.pin_named_files(&mut side.engine).await?;
        Ok(side)
    }

    /// A program's id covers the files that its options name. Another engine's id cannot, so such an option
    /// becomes a `file.` setting. Where the coordinator is shared, workers decline it and nothing is uploaded.
    async fn pin_named_files(&mut self, engine: &mut Engine) -> Result<()> {
        if self.client.is_resident() || matches!(engine.id, EngineId::Program(_)) {
            return Ok(());
        }
        for (name, value) in engine.options.clone() {
            let is_it = |other: &str| other.eq_ignore_ascii_case(&name);
            let is_read = is_it(Engine::NETWORK_OPTION) || is_it("BookFile");
            let is_pinned = engine.files.iter().any(|(file, _)| is_it(file));
            let path = Path::new(value.trim());
            if is_read && !is_pinned && engine.option(&name) == Some(&value) && path.is_file() {
                engine.set_file(&name, self.client.put_path(path).await?);
                engine.options.retain(|(option, _)| !is_it(option));
            }
        }
        Ok(())
    }

    /// Pins an engine and its limit, for work in which the engine only searches.
    pub async fn searcher(&mut self, text: &EngineText, limit: Option<Limit>) -> Result<Side> {
        ensure!(
            text.book.is_none() && text.opener.is_none(),
            "--engine takes no book= or opener= here"
        );
        self.side(text, limit).await
    }

    /// Gives the hash of the program's file too.
    fn examine(
        &self,
        mut invocation: Invocation,
        options: &[(String, String)],
    ) -> Result<(Program, Hash)> {
        let path = &invocation.place;
        ensure!(path.exists(), "there is no program at {}", path.display());
        ensure!(
            is_program(path),
            "{} is not a program that can be run",
            path.display()
        );
        let file = program_id(path)?;
        invocation.place = place_of(path)?;
        let inputs = self.finds_inputs.then(|| Inputs::of(&invocation, options));
        let inputs = inputs.transpose()?;
        Ok((Program { invocation, inputs }, file))
    }

    fn program(&mut self, program: Program, file: Hash) -> Result<EngineId> {
        let id = program.invocation.id(program.hash(file));
        programs::remember(self.client.folder(), id, &program)?;
        self.names_a_path = true;
        Ok(EngineId::Program(id))
    }
}

impl Lookup for Engines<'_> {
    type Error = anyhow::Error;

    const HAS_PROGRAMS: bool = true;

    fn builtin(&self) -> EngineId {
        Engines::builtin(self)
    }

    fn offers(&self) -> Vec<Offer<'_>> {
        self.offers.offers()
    }

    fn program_at(&mut self, path: &str, text: &EngineText) -> Result<EngineId> {
        let mut folder = None;
        if let Some(dir) = &text.dir {
            let found = expand_home(dir).canonicalize();
            folder = Some(found.with_context(|| format!("there is no folder {dir}"))?);
        }
        let in_folder = folder.as_ref().map(|folder| folder.join(path));
        let places = [in_folder, Some(expand_home(path)), find_program(path)];
        let place = places.into_iter().flatten().find(|place| place.is_file());
        let invocation = Invocation {
            place: place.unwrap_or_else(|| expand_home(path)),
            arguments: text.arguments.clone().unwrap_or_default(),
            folder,
        };
        let (program, file) = self.examine(invocation, &text.options)?;
        self.program(program, file)
    }

    fn program_named(
        &mut self,
        name: &str,
        text: &EngineText,
        offered: &[Meaning],
    ) -> Result<Option<EngineId>> {
        let here = Some(Path::new(".").join(name)).filter(|path| is_program(path));
        let Some(path) = here.or_else(|| find_program(name)) else {
            return Ok(None);
        };
        let (program, file) = self.examine(Invocation::plain(path.clone()), &text.options)?;
        let id = id_by_name(program.hash(file), name);
        if offered.iter().any(|meaning| meaning.id == id) {
            return Ok(Some(EngineId::Program(id)));
        }
        output::note(format!("Using {} for {name}.", path.display()));
        self.program(program, file).map(Some)
    }

    /// A command that starts no campaign need not accept it, so [`Engines::check_trust`] decides.
    fn take_strangers_word(&mut self, name: &str) -> Result<()> {
        self.doubtful = Some(name.to_owned());
        Ok(())
    }

    async fn commit(&mut self, url: &str, reference: &str, bench: Option<u64>) -> Result<Engine> {
        self.pin_commit(url, reference, bench)
    }

    async fn file(&mut self, name: &str) -> Result<Hash> {
        self.client.file(name).await
    }

    async fn book(&mut self, text: &str) -> Result<Hash> {
        let path = expand_home(text);
        let BookList { books } = self.client.call(request::ListBooks).await?;
        let stored = books.iter().find(|book| book.name == text);
        match stored {
            Some(BookStats { positions: 1.., .. }) => {
                self.client
                    .call(request::PinBook {
                        book: text.to_owned(),
                        variety: None,
                        as_player: true,
                    })
                    .await
            }
            _ if path.is_file() => {
                let content = limited_file::read_unpacked(&path, MAX_BLOB_BYTES as u64)?;
                polyglot::Book::from_bytes(&content)
                    .with_context(|| format!("cannot use {text} as a book"))?;
                self.client.put_blob(text, content).await
            }
            Some(_) => bail!("the book {text:?} is empty: evolve or import it first"),
            None => bail!(
                "{text:?} is neither a file nor a book with any moves: see `evobook book list`"
            ),
        }
    }
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| {
        #[cfg(unix)]
        if std::os::unix::fs::PermissionsExt::mode(&found.permissions()) & 0o111 == 0 {
            return false;
        }
        found.is_file()
    })
}
