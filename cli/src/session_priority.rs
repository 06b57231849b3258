//! Linux may share the processors among *sessions* first, of which each terminal and each service is one. A process's
//! own low priority then yields nothing to the programs of other sessions, so the worker lowers its session's too.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

const AUTOGROUP: &str = "/proc/self/autogroup";
const NICE: &str = "10";
/// The script that restores the priority. It waits for the end of its input, which comes even when the worker is
/// killed. The kernel takes only ten changes a second from all users, so a change may have to be repeated.
const RESTORE: &str = "trap '' HUP INT TERM; read line; \
    for attempt in 1 2 3; do echo 0 > /proc/self/autogroup && exit; sleep 1; done";

/// The session has its usual priority again once this is dropped.
#[derive(Default)]
pub struct SessionPriority {
    restorer: Option<Child>,
}

impl SessionPriority {
    /// Call it now and then, since another worker of the session restores the priority when it ends. It leaves alone
    /// one that the owner has set, and does nothing on other systems.
    pub fn keep_low(&mut self) {
        let state = fs::read_to_string(AUTOGROUP).unwrap_or_default();
        if !state.trim_end().ends_with(" nice 0") {
            return;
        }
        if self.restorer.is_none() {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", RESTORE]).stdin(Stdio::piped());
            shell.stdout(Stdio::null()).stderr(Stdio::null());
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut shell, 0);
            self.restorer = shell.spawn().ok();
        }
        if self.restorer.is_some() {
            // If this fails, the next call tries again.
            fs::write(AUTOGROUP, NICE).ok();
        }
    }
}

impl Drop for SessionPriority {
    fn drop(&mut self) {
        if let Some(mut restorer) = self.restorer.take() {
            // Waiting for the restorer closes its input, which sets it going.
            restorer.wait().ok();
        }
    }
}
