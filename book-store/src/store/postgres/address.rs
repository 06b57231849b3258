//! The servers that the settings name, and the way to the first that takes writes.

use std::{path::Path, pin::Pin, sync::Arc, time::Duration};

use tokio::task::JoinHandle;
use tokio_postgres::{
    Client, Config, Error,
    config::{SslMode, TargetSessionAttrs},
    error::SqlState,
};

use super::{
    network::{NETWORK, describe},
    password_file,
    settings::{Settings, bad},
    tls::Tls,
};
use crate::StoreError;

/// The time to connect to each host, which is limited so that the next in a list gets its turn.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const USUAL_PORT: &str = "5432";
/// What the client library does as libpq does, by libpq's keyword and its own.
const PASSED_ON: [(&str, &str); 10] = [
    ("channel_binding", "channel_binding"),
    ("connect_timeout", "connect_timeout"),
    ("keepalives", "keepalives"),
    ("keepalives_count", "keepalives_retries"),
    ("keepalives_idle", "keepalives_idle"),
    ("keepalives_interval", "keepalives_interval"),
    ("load_balance_hosts", "load_balance_hosts"),
    ("options", "options"),
    ("sslnegotiation", "sslnegotiation"),
    ("tcp_user_timeout", "tcp_user_timeout"),
];

/// A client, and the task that moves its bytes.
type Connected = (Client, JoinHandle<()>);

#[derive(Clone)]
pub(super) struct Address {
    /// The servers to try. There is at least one.
    servers: Arc<[Server]>,
    tls: Arc<Tls>,
}

struct Server {
    config: Config,
    is_on_a_network: bool,
}

impl Address {
    pub fn parse(url: &str) -> Result<Address, StoreError> {
        let settings = Settings::find(url)?;
        settings.choice("gssencmode", &["disable", "prefer"])?;
        settings.choice("target_session_attrs", &["any", "read-write", "primary"])?;
        settings.refuse(
            "require_auth",
            "use channel_binding=require, or sslmode=verify-full",
        )?;
        let servers = servers(&settings)?;
        if servers.iter().any(|server| !server.is_on_a_network) {
            let instead = "keep the socket in a folder that only the server's user can write";
            settings.refuse("requirepeer", instead)?;
        }
        let is_on_a_network = servers.iter().any(|server| server.is_on_a_network);
        Ok(Address {
            servers: servers.into(),
            tls: Tls::of(&settings, is_on_a_network)?.into(),
        })
    }

    pub async fn connect(&self) -> Result<Connected, Error> {
        let (last, others) = self.servers.split_last().expect("there is one");
        for server in others {
            if let Ok(connected) = self.connect_to(server).await {
                return Ok(connected);
            }
        }
        self.connect_to(last).await
    }

    async fn connect_to(&self, server: &Server) -> Result<Connected, Error> {
        if !server.is_on_a_network {
            return self.attempt(server, SslMode::Disable).await;
        }
        let refusal = match self.attempt(server, self.tls.first).await {
            Ok(connected) => return Ok(connected),
            Err(error) => error,
        };
        match self.tls.second {
            Some(second) if is_about_the_way(&refusal) => {
                match self.attempt(server, second).await {
                    Err(error) if is_about_the_way(&error) => Err(refusal),
                    outcome => outcome,
                }
            }
            _ => Err(refusal),
        }
    }

    async fn attempt(&self, server: &Server, mode: SslMode) -> Result<Connected, Error> {
        let mut config = server.config.clone();
        config.ssl_mode(mode);
        let (client, connection) = config.connect(self.tls.connector.clone()).await?;
        // If the connection fails, the client's calls report that.
        let task = NETWORK.spawn(async move { drop(connection.await) });
        Ok((client, task))
    }
}

impl deadpool_postgres::Connect for Address {
    fn connect(
        &self,
        _: &Config,
    ) -> Pin<Box<dyn Future<Output = Result<Connected, Error>> + Send + '_>> {
        Box::pin(Address::connect(self))
    }
}

/// TLS has failed, or `pg_hba.conf` has no line for this way. A wrong password is not sent again without TLS.
fn is_about_the_way(error: &Error) -> bool {
    // The library tells the kind of its own errors only in words.
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || error.to_string().contains("TLS handshake")
}

fn servers(settings: &Settings) -> Result<Vec<Server>, StoreError> {
    let list =
        |keyword| Vec::from_iter(settings.get(keyword).iter().flat_map(|all| all.split(',')));
    let hosts = list("host");
    let addresses = list("hostaddr");
    let ports = list("port");
    let count = hosts.len().max(addresses.len()).max(1);
    let fits = |list: &[&str]| list.is_empty() || list.len() == count;
    if !fits(&hosts) || !fits(&addresses) || !(fits(&ports) || ports.len() == 1) {
        return Err(bad("host, hostaddr and port must be lists of one length"));
    }
    let user = match settings.get("user") {
        Some(user) => user.to_owned(),
        None => whoami::username().map_err(|_| bad("name the user in the URL or as PGUSER"))?,
    };
    let database = settings.get("dbname").unwrap_or(&user);
    let mut common = common_config(settings)?;
    common.user(&user).dbname(database);
    let passwords = match settings.get("password") {
        Some(_) => String::new(),
        None => password_file::read(settings),
    };
    let mut servers = Vec::new();
    for index in 0..count {
        let address = item(&addresses, index);
        let host = item(&hosts, index).or(address).unwrap_or(usual_host());
        let port = item(&ports, if ports.len() == 1 { 0 } else { index }).unwrap_or(USUAL_PORT);
        let mut config = common.clone();
        config.host(host);
        config.port(
            port.trim()
                .parse()
                .map_err(|_| bad("a port is a number up to 65535"))?,
        );
        if let Some(address) = address {
            config.hostaddr(
                address
                    .parse()
                    .map_err(|_| bad("hostaddr is an IP address"))?,
            );
        }
        let listed_as = if host == usual_host() {
            "localhost"
        } else {
            host
        };
        let listed = password_file::find(&passwords, [listed_as, port, database, &user]);
        if let Some(password) = settings.get("password").or(listed.as_deref()) {
            config.password(password);
        }
        servers.push(Server {
            config,
            is_on_a_network: address.is_some() || !(cfg!(unix) && host.starts_with('/')),
        });
    }
    Ok(servers)
}

fn common_config(settings: &Settings) -> Result<Config, StoreError> {
    let mut text = String::new();
    for (keyword, its_name) in PASSED_ON {
        if let Some(value) = settings.get(keyword) {
            let value = value.replace('\\', "\\\\").replace('\'', "\\'");
            text += &format!("{its_name}='{value}' ");
        }
    }
    let mut config: Config = text.parse().map_err(|error| bad(&describe(&error)))?;
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    let name = settings
        .get("application_name")
        .or(settings.get("fallback_application_name"));
    config.application_name(name.unwrap_or("evobook"));
    Ok(config)
}

/// An empty one stands for the default.
fn item<'a>(list: &[&'a str], index: usize) -> Option<&'a str> {
    list.get(index).copied().filter(|item| !item.is_empty())
}

/// libpq has this compiled in, and Linux distributions change it.
fn usual_host() -> &'static str {
    const ON_LINUX: &str = "/var/run/postgresql";
    if cfg!(windows) {
        "localhost"
    } else if Path::new(ON_LINUX).is_dir() {
        ON_LINUX
    } else {
        "/tmp"
    }
}
