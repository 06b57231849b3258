//! Connection settings, found as libpq finds them: in the URL, then in a service file, then in the environment.
//!
//! No message quotes the URL, which may hold a password.

use std::{
    collections::BTreeMap,
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;

use crate::StoreError;

/// libpq's keywords, and the variable that stands for each.
const KEYWORDS: [(&str, Option<&str>); 41] = [
    ("application_name", Some("PGAPPNAME")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("client_encoding", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("dbname", Some("PGDATABASE")),
    ("fallback_application_name", None),
    ("gssdelegation", None),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("gsslib", None),
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("keepalives", None),
    ("keepalives_count", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("krbsrvname", None),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("options", Some("PGOPTIONS")),
    ("passfile", Some("PGPASSFILE")),
    ("password", Some("PGPASSWORD")),
    ("port", Some("PGPORT")),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("requirepeer", Some("PGREQUIREPEER")),
    ("service", Some("PGSERVICE")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslcompression", None),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslkeylogfile", None),
    ("sslmode", Some("PGSSLMODE")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslpassword", None),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslsni", Some("PGSSLSNI")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("tcp_user_timeout", None),
    ("user", Some("PGUSER")),
];

/// The values of a connection's settings, by keyword.
#[derive(Default)]
pub(super) struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    pub fn find(url: &str) -> Result<Settings, StoreError> {
        let mut settings = Settings::of_url(url.trim())?;
        let service = match settings.0.get("service") {
            Some(name) => Some(name.clone()),
            None => variable("PGSERVICE")?,
        };
        if let Some(name) = service.filter(|name| !name.is_empty()) {
            for (keyword, value) in Settings::of_service(&name)?.0 {
                settings.0.entry(keyword).or_insert(value);
            }
        }
        for (keyword, name) in KEYWORDS {
            if let Some(name) = name
                && let Some(value) = variable(name)?
            {
                settings.0.entry(keyword).or_insert(value);
            }
        }
        if variable("PGREQUIRESSL")?.is_some_and(|value| value.starts_with('1')) {
            settings.0.entry("sslmode").or_insert("require".into());
        }
        Ok(settings)
    }

    /// An empty value stands for the default.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        let value = self.0.get(keyword)?;
        (!value.is_empty()).then_some(value)
    }

    /// The keyword's value, if it is set at all. It must be one of `choices`.
    pub fn choice(&self, keyword: &str, choices: &[&str]) -> Result<Option<&str>, StoreError> {
        match self.get(keyword) {
            Some(value) if !choices.contains(&value) => Err(bad(&format!(
                "{} can be only one of {}",
                described(keyword),
                choices.join(", ")
            ))),
            value => Ok(value),
        }
    }

    /// Fails if the keyword is set, since it asks for a check that Evobook cannot make.
    /// To go on without it would be less safe than the user believes.
    pub fn refuse(&self, keyword: &str, instead: &str) -> Result<(), StoreError> {
        match self.get(keyword) {
            Some(_) => Err(bad(&format!(
                "Evobook cannot honour {}: {instead}",
                described(keyword)
            ))),
            None => Ok(()),
        }
    }

    /// The file that the keyword names, or else the one of this name in libpq's own folder if that exists.
    pub fn file(&self, keyword: &str, usual_name: &str) -> Option<PathBuf> {
        match self.get(keyword) {
            Some(path) => Some(path.into()),
            None => own_file(&format!(".postgresql/{usual_name}"), usual_name)
                .filter(|path| path.exists()),
        }
    }

    pub(super) fn of_url(url: &str) -> Result<Settings, StoreError> {
        let mut rest = url
            .strip_prefix("postgres://")
            .or_else(|| url.strip_prefix("postgresql://"))
            .ok_or_else(|| bad("write the URL as postgres://USER:PASSWORD@HOST:PORT/DATABASE"))?;
        let mut settings = Settings::default();
        if let Some((login, after)) = rest.split_once('@')
            && !login.contains('/')
        {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            settings.set_part("user", user)?;
            settings.set_part("password", password)?;
            rest = after;
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (servers, database) = place.split_once('/').unwrap_or((place, ""));
        let mut hosts = Vec::new();
        let mut ports = Vec::new();
        for server in servers.split(',') {
            let (host, port) = match server.strip_prefix('[').and_then(|ip| ip.split_once(']')) {
                Some((host, after)) => (host, after.strip_prefix(':').unwrap_or(after)),
                None => server.split_once(':').unwrap_or((server, "")),
            };
            if host.contains('@') || !port.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(bad(
                    "a port is a number; write an @ in a name or password as %40, and a / as %2F",
                ));
            }
            hosts.push(host);
            ports.push(port);
        }
        settings.set_part("host", &hosts.join(","))?;
        settings.set_part("port", &ports.join(","))?;
        settings.set_part("dbname", database)?;
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (keyword, value) = parameter
                .split_once('=')
                .ok_or_else(|| bad("write each parameter of the URL as NAME=VALUE"))?;
            match (&*decode(keyword)?, &*decode(value)?) {
                ("ssl", "true") | ("requiressl", "1") => settings.set("sslmode", "require")?,
                ("requiressl", "0") => settings.set("sslmode", "prefer")?,
                (keyword, value) => settings.set(keyword, value)?,
            }
        }
        Ok(settings)
    }

    fn of_service(name: &str) -> Result<Settings, StoreError> {
        let own = match variable("PGSERVICEFILE")? {
            Some(path) => Some(path.into()),
            None => own_file(".pg_service.conf", ".pg_service.conf"),
        };
        let system = variable("PGSYSCONFDIR")?.unwrap_or("/etc/postgresql-common".into());
        let heading = format!("[{name}]");
        for path in own
            .into_iter()
            .chain([Path::new(&system).join("pg_service.conf")])
        {
            let text = match fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read.map_err(|error| unreadable("service file", &path, error))?,
            };
            let mut lines = text.lines().map(str::trim);
            if !lines.any(|line| line.starts_with(&heading)) {
                continue;
            }
            let mut settings = Settings::default();
            for line in lines.take_while(|line| !line.starts_with('[')) {
                if line.is_empty() || line.starts_with('#') {
                    continue;
                }
                let (keyword, value) = line.split_once('=').ok_or_else(|| {
                    unreadable("service file", &path, "write each line as NAME=VALUE")
                })?;
                // Of two lines for one keyword, the first counts.
                if !settings.0.contains_key(keyword) {
                    settings.set(keyword, value)?;
                }
            }
            return Ok(settings);
        }
        Err(bad(&format!("no service file defines the service {name}")))
    }

    /// A part that the URL leaves out may come from elsewhere.
    fn set_part(&mut self, keyword: &str, encoded: &str) -> Result<(), StoreError> {
        if encoded.is_empty() {
            return Ok(());
        }
        self.set(keyword, &decode(encoded)?)
    }

    fn set(&mut self, keyword: &str, value: &str) -> Result<(), StoreError> {
        let (known, _) = KEYWORDS
            .into_iter()
            .find(|(known, _)| *known == keyword)
            .ok_or_else(|| bad(&format!("Evobook knows no setting {keyword:?}")))?;
        self.0.insert(known, value.to_owned());
        Ok(())
    }
}

/// Where libpq looks for one of the user's files.
pub(super) fn own_file(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        let folder = Path::new(&env::var_os("APPDATA")?).join("postgresql");
        Some(folder.join(on_windows))
    } else {
        Some(env::home_dir()?.join(on_unix))
    }
}

pub(super) fn bad(advice: &str) -> StoreError {
    StoreError::Io(format!("bad database settings: {advice}"))
}

pub(super) fn unreadable(what: &str, path: &Path, cause: impl std::fmt::Display) -> StoreError {
    bad(&format!(
        "cannot use the {what} {}: {cause}",
        path.display()
    ))
}

/// The user may not know that a variable has set it.
fn described(keyword: &str) -> String {
    match KEYWORDS.into_iter().find(|(known, _)| *known == keyword) {
        Some((_, Some(name))) => format!("{keyword} (or {name})"),
        _ => keyword.to_owned(),
    }
}

fn variable(name: &str) -> Result<Option<String>, StoreError> {
    match env::var(name) {
        Ok(value) => Ok(Some(value)),
        Err(env::VarError::NotPresent) => Ok(None),
        Err(env::VarError::NotUnicode(_)) => Err(bad(&format!("{name} is not UTF-8"))),
    }
}

fn decode(encoded: &str) -> Result<String, StoreError> {
    match percent_decode_str(encoded).decode_utf8() {
        Ok(text) => Ok(text.into_owned()),
        Err(_) => Err(bad(
            "a % in the URL does not give UTF-8: write % itself as %25",
        )),
    }
}
