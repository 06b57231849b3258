//! Given the same URL, variables and files, Evobook reaches PostgreSQL exactly when and how `psql` does.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use crate::{
    database::Database,
    ports,
    support::{Process, User},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Refused,
    Plain,
    Tls,
}
use Way::{Plain, Refused, Tls};

/// `pg_hba.conf`, which lets each role in as its name says.
const ROLES: &str = "hostssl all sealed 127.0.0.1/32 scram-sha-256
hostnossl all bare 127.0.0.1/32 scram-sha-256
hostssl all certified 127.0.0.1/32 cert
host all evobook 127.0.0.1/32 scram-sha-256
local all all trust";

/// As PostgreSQL's manual makes them: signed by a root, with the host only as the common name.
const CERTIFICATES: &str = "
new='openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
for name in root stranger; do $new -x509 -subj /CN=$name -keyout $name.key -out $name.crt; done
for name in localhost certified; do
    $new -subj /CN=$name -keyout $name.key | openssl x509 -req -CA root.crt -CAkey root.key -out $name.crt
done
echo subjectAltName=DNS:localhost > names
$new -subj /CN=any -keyout modern.key |
    openssl x509 -req -CA root.crt -CAkey root.key -extfile names -out modern.crt
printf '[ca]\\ndefault_ca=own\\n[own]\\ndatabase=index\\ndefault_md=sha256\\ndefault_crl_days=1\\ncrlnumber=number' > ca.conf
touch index; echo 01 > number
ca='openssl ca -config ca.conf -cert root.crt -keyfile root.key'
$ca -gencrl -out none.crl; $ca -revoke modern.crt; $ca -gencrl -out modern.crl";

struct Trial {
    database: Database,
    user: User,
}

impl Trial {
    fn start() -> Trial {
        let mut database = Database::start();
        let user = User::new();
        let mut openssl = Command::new("sh");
        openssl
            .args(["-ec", CERTIFICATES])
            .current_dir(user.path(""));
        Process::start("openssl", &mut openssl, Stdio::null())
            .wait()
            .expect(0);
        for role in ["sealed", "bare", "certified"] {
            database.administer(&format!(
                "CREATE ROLE {role} LOGIN PASSWORD 'p@ss?' IN ROLE evobook"
            ));
        }
        database.give("pg_hba.conf", ROLES.as_bytes());
        database.give("root.crt", user.read("root.crt").as_bytes());
        database.crash();
        database.port = ports::reserve();
        database.configure(&format!(
            "listen_addresses = '127.0.0.1'\nport = {}\nssl_ca_file = 'root.crt'\nlog_connections = on",
            database.port
        ));
        database.resume();
        Trial { database, user }
    }

    fn show_certificate(&self, name: &str) {
        for kind in ["key", "crt"] {
            let content = self.user.read(&format!("{name}.{kind}"));
            self.database
                .give(&format!("server.{kind}"), content.as_bytes());
        }
        self.database.configure("ssl = on");
        self.database.crash();
        self.database.resume();
    }

    fn write(&self, name: &str, mode: u32, content: &str) {
        self.user.write(name, content);
        fs::set_permissions(self.user.path(name), Permissions::from_mode(mode)).unwrap();
    }

    /// `line` is variables, and then what follows `postgres://`.
    fn expect(&self, line: &str, way: Way) {
        assert_eq!(self.psql(line), way, "psql: {line}");
        let (found, said) = self.evobook(line);
        assert_eq!(found, way, "{line}: {said}");
    }

    /// For a setting that psql gets past, or that is too new for it.
    fn expect_refusal(&self, line: &str, words: &str) {
        let (way, said) = self.evobook(line);
        assert!(way == Refused && said.contains(words), "{line}: {said}");
    }

    fn psql(&self, line: &str) -> Way {
        let mut psql = Command::new(self.database.command("psql").get_program());
        psql.args(["--no-password", "--command=SELECT", "--dbname"]);
        self.run(psql, line).0
    }

    fn evobook(&self, line: &str) -> (Way, String) {
        self.run(self.user.command("token list --store"), line)
    }

    /// The server's log tells the way.
    fn run(&self, mut command: Command, line: &str) -> (Way, String) {
        let home = self.user.path("");
        command.env_clear().current_dir(&home).env("HOME", &home);
        command.env("EVOBOOK_DATA", self.user.path("data"));
        command.env("PGPORT", self.database.port.to_string());
        command
            .env("PGDATABASE", "evobook")
            .env("PGPASSWORD", "p@ss?");
        let (variables, url) = line.rsplit_once(' ').unwrap_or(("", line));
        for (name, value) in variables.split(' ').filter_map(|word| word.split_once('=')) {
            command.env(name, value);
        }
        command.arg(format!("postgres://{url}"));
        let logged = self.database.log().len();
        let ended = Process::start(line, &mut command, Stdio::null()).wait();
        assert!(!ended.stderr.contains("p@ss"), "{}", ended.stderr);
        let log = self.database.log().split_off(logged);
        let mut logins = log
            .lines()
            .filter(|line| line.contains("connection authorized"));
        let way = match ended.code {
            Some(0) if logins.all(|line| line.contains("SSL enabled")) => Tls,
            Some(0) => Plain,
            _ => Refused,
        };
        (way, ended.stderr)
    }
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn tls_is_used_and_verified_as_psql_does() {
    let trial = Trial::start();
    trial.expect("evobook@localhost", Plain);
    trial.expect("PGSSLMODE=require evobook@localhost", Refused);
    trial.expect("PGREQUIRESSL=1 evobook@localhost", Refused);

    trial.show_certificate("localhost");
    for (line, way) in [
        ("evobook@localhost", Tls),
        ("bare@localhost?sslmode=prefer", Plain),
        ("evobook@localhost?sslmode=allow", Plain),
        ("sealed@localhost?sslmode=allow", Tls),
        ("PGSSLMODE=require evobook@localhost?sslmode=disable", Plain),
        ("PGSSLMODE=require bare@localhost", Refused),
        ("PGSSLMODE=requir evobook@localhost", Refused),
        ("evobook@127.0.0.1?ssl=true&channel_binding=require", Tls),
        ("PGCHANNELBINDING=require bare@localhost", Refused),
        (
            "evobook@localhost?sslmode=require&sslrootcert=stranger.crt",
            Refused,
        ),
        ("evobook@localhost?sslrootcert=stranger.crt", Plain),
        ("evobook@localhost?sslmode=verify-ca", Refused),
        (
            "PGSSLROOTCERT=root.crt evobook@127.0.0.1?sslmode=verify-ca",
            Tls,
        ),
        (
            "PGSSLROOTCERT=root.crt evobook@127.0.0.1?sslmode=verify-full",
            Refused,
        ),
        (
            "PGSSLROOTCERT=root.crt PGHOSTADDR=127.0.0.1 evobook@localhost?sslmode=verify-full",
            Tls,
        ),
        ("PGSSLMAXPROTOCOLVERSION=TLSv1.2 sealed@localhost", Tls),
        ("certified@localhost", Refused),
        (
            "PGSSLCERT=certified.crt PGSSLKEY=certified.key certified@localhost",
            Tls,
        ),
        ("PGGSSENCMODE=require evobook@localhost", Refused),
    ] {
        trial.expect(line, way);
    }
    trial.expect_refusal(
        "PGREQUIREAUTH=scram-sha-256 evobook@localhost",
        "PGREQUIREAUTH",
    );
    trial.expect_refusal("evobook@localhost?sslmode=require&sslrootcert=gone", "gone");
    trial.expect_refusal("evobook@localhost?sslrootcert=system", "certificate");

    trial.show_certificate("modern");
    fs::create_dir(trial.user.path(".postgresql")).unwrap();
    trial.write(".postgresql/root.crt", 0o644, &trial.user.read("root.crt"));
    trial.expect("evobook@localhost?sslmode=verify-full&sslcrl=none.crl", Tls);
    trial.expect("evobook@127.0.0.1?sslmode=verify-full", Refused);
    trial.expect("evobook@127.0.0.1?sslmode=require", Tls);
    trial.expect(
        "PGSSLCRL=modern.crl evobook@localhost?sslmode=require",
        Refused,
    );
    trial.expect_refusal("PGSSLCRLDIR=. evobook@localhost", "PGSSLCRLDIR");
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn variables_and_files_are_read_as_psql_does() {
    let trial = Trial::start();
    let socket = trial.database.url().replace("postgres://", "");
    trial.expect(&format!("PGSSLMODE=verify-full {socket}"), Plain);
    trial.expect(&format!("PGREQUIREPEER=daemon {socket}"), Refused);
    trial.expect("PGHOST=localhost PGUSER=evobook /", Plain);
    trial.expect("PGPASSWORD=wrong evobook:p%40ss%3F@localhost", Plain);
    let port = trial.database.port;
    trial.expect(&format!("evobook@%2Fnonexistent,localhost:{port}"), Plain);
    trial.expect("PGHOST=/nonexistent,localhost evobook@", Plain);

    let passwords =
        "# A note\nlocalhost:*:other:*:wrong\nlocalhost:*:*:evobook:p\\@ss?\n*:*:*:*:wrong\n";
    trial.write(".pgpass", 0o600, passwords);
    trial.write("open", 0o644, passwords);
    trial.expect("PGPASSWORD= evobook@localhost", Plain);
    trial.expect("PGPASSWORD= evobook@127.0.0.1", Refused);
    trial.expect("PGPASSWORD= PGPASSFILE=open evobook@localhost", Refused);
    trial.expect("PGPASSWORD=wrong evobook@localhost", Refused);

    let services = "[chess]\nhost=localhost\nuser=evobook\n[strict]\nsslmode=require\n";
    trial.write(".pg_service.conf", 0o600, services);
    trial.expect("PGUSER=nobody ?service=chess", Plain);
    trial.expect("PGSERVICE=strict evobook@localhost", Refused);
    trial.expect("PGSERVICE=unknown evobook@localhost", Refused);
}
