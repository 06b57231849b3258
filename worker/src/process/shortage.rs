//! Tells a machine that has run out of something from a program that has failed.

use std::{fs, io, process::ExitStatus};

pub(super) const OUT_OF_MEMORY: &str =
    "this worker ran out of memory: give it fewer --cores, or the engine less Hash";

/// The system's count of processes that it has killed for memory, when a program began. Only Linux tells it.
pub(super) struct MemoryKills(Option<u64>);

impl MemoryKills {
    pub fn now() -> MemoryKills {
        let counters = fs::read_to_string("/proc/vmstat").unwrap_or_default();
        let count = counters
            .lines()
            .find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok());
        MemoryKills(count)
    }

    pub fn have_grown_to(&self, later: &MemoryKills) -> bool {
        self.0.is_some() && self.0 < later.0
    }

    /// Whether a program's end was one of them. A shell passes its child's SIGKILL on as status 137.
    pub fn explain(&self, status: ExitStatus, later: &MemoryKills) -> bool {
        #[cfg(unix)]
        if std::os::unix::process::ExitStatusExt::signal(&status) != Some(9)
            && status.code() != Some(137)
        {
            return false;
        }
        !status.success() && self.have_grown_to(later)
    }
}

/// What this worker lacked, if that is why a program did not start.
pub(super) fn lacking(error: &io::Error) -> Option<String> {
    #[cfg(unix)]
    if let Some(rustix::io::Errno::MFILE | rustix::io::Errno::NFILE) =
        rustix::io::Errno::from_io_error(error)
    {
        return Some(
            "this worker ran out of file descriptors: raise `ulimit -Hn`, or give it fewer --cores"
                .into(),
        );
    }
    match error.kind() {
        io::ErrorKind::OutOfMemory => Some(OUT_OF_MEMORY.into()),
        io::ErrorKind::WouldBlock => Some(
            "this worker may start no more processes: raise `ulimit -u`, or give it fewer --cores"
                .into(),
        ),
        _ => None,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn only_a_sigkill_while_the_system_killed_for_memory_is_the_machines_fault() {
        let killed = 9;
        let killed_in_a_shell = 137 << 8;
        let segfault = 11;
        for (status, later, expected) in [
            (killed, Some(4), true),
            (killed_in_a_shell, Some(4), true),
            (segfault, Some(4), false),
            (killed, Some(3), false),
            (killed, None, false),
        ] {
            let explained =
                MemoryKills(Some(3)).explain(ExitStatus::from_raw(status), &MemoryKills(later));
            assert_eq!(explained, expected, "{status} {later:?}");
        }
    }
}
