//! Confinement on Linux. A confined program changes nothing outside its own folder and processes.
//!
//! - `files` tells Landlock what it may open, make and remove.
//! - `calls` lists the system calls that it may make. Any other fails, so a newer kernel opens no new way.
//! - `supervisor` answers the calls whose harm depends on what they aim at, which no filter can see.
//!
//! It also loses all privileges and inherited files, and gets limits on its resources.
#![allow(unsafe_code)]

mod calls;
mod files;
mod supervisor;

use std::{
    fs, io,
    os::{fd::AsRawFd, unix::process::CommandExt},
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{
    Allowance,
    intercept::{Interception, check},
};

const MAX_FILE_BYTES: u64 = 4 << 30;
/// Processes and threads beyond those that the machine has now.
const MAX_NEW_TASKS: u64 = 2_048;

/// Makes `command` start confined, or says why this system cannot.
pub(crate) fn confine(command: &mut Command, allowance: &Allowance) -> Result<(), String> {
    static HAS_WORKED: AtomicBool = AtomicBool::new(false);
    if !HAS_WORKED.load(Relaxed) {
        try_out()?;
        HAS_WORKED.store(true, Relaxed);
    }
    restrict(command, allowance)
}

/// A container or a security module may keep the supervisor from its work, and every build would be blamed.
fn try_out() -> Result<(), String> {
    let unusable = |error: io::Error| format!("there is no temporary folder: {error}");
    let scratch = tempfile::tempdir().map_err(unusable)?;
    let folder = scratch.path().canonicalize().map_err(unusable)?;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", ": > file && chmod 700 file"])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .current_dir(&folder)
        .stdin(Stdio::null());
    let allowance = Allowance {
        read: Vec::new(),
        write: vec![folder],
        network: false,
        memory_mib: 1_024,
    };
    restrict(&mut command, &allowance)?;
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!(
            "it cannot supervise a program through /proc: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )),
        Err(error) => Err(format!("seccomp cannot supervise a program: {error}")),
    }
}

fn restrict(command: &mut Command, allowance: &Allowance) -> Result<(), String> {
    let ruleset =
        files::rules(allowance).map_err(|error| format!("Landlock is unavailable: {error}"))?;
    let no_seccomp = |error| format!("seccomp is unavailable: {error}");
    let filters = calls::filters(allowance.network).map_err(no_seccomp)?;
    let own_folders = allowance.write.clone();
    let interception = Interception::new(calls::supervised().map_err(no_seccomp)?, move |call| {
        supervisor::answer(call, &own_folders)
    })
    .map_err(no_seccomp)?;
    let limits = limits(allowance);
    let enter = move || {
        for (resource, most) in limits {
            lower_limit(resource, most)?;
        }
        drop_privileges()?;
        close_inherited_files()?;
        // This also forbids gaining privileges, which Landlock requires.
        interception.begin()?;
        // SAFETY: the call takes no pointers, and the closure owns the descriptor.
        check(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })?;
        for filter in &filters {
            seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
    };
    // SAFETY: between fork and exec the closure makes only system calls: it neither allocates nor locks.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

fn limits(allowance: &Allowance) -> [(Resource, u64); 6] {
    let tasks = tasks_now().map_or(u64::MAX, |tasks| tasks + MAX_NEW_TASKS);
    [
        (Resource::As, allowance.memory_mib.saturating_mul(1 << 20)),
        (Resource::Fsize, MAX_FILE_BYTES),
        (Resource::Nproc, tasks),
        // With 0 the kernel would still pipe a core dump to the system's collector. With 1 it makes none.
        (Resource::Core, 1),
        // The program cannot put itself ahead of the owner's programs.
        (Resource::Nice, 0),
        (Resource::Rtprio, 0),
    ]
}

fn lower_limit(resource: Resource, most: u64) -> io::Result<()> {
    let owners = getrlimit(resource);
    let maximum = owners.maximum.unwrap_or(most).min(most);
    let current = match resource {
        Resource::Core => maximum,
        _ => owners.current.unwrap_or(most).min(maximum),
    };
    let limit = Rlimit {
        current: Some(current),
        maximum: Some(maximum),
    };
    Ok(setrlimit(resource, limit)?)
}

/// Drops every capability, so that even root keeps none.
fn drop_privileges() -> io::Result<()> {
    // Version 3 of the call, for this process, and empty sets.
    let mut header = [0x2008_0522_u32, 0];
    let nothing = [0_u32; 6];
    // SAFETY: both arrays have the layout that capset(2) gives for this version.
    check(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), nothing.as_ptr()) })?;
    Ok(())
}

/// Landlock does not look at a file that is open already, and whoever started the worker may have left some.
fn close_inherited_files() -> io::Result<()> {
    let at_exec = libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: the call takes no pointers, and closes nothing before exec.
    check(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, at_exec) })?;
    Ok(())
}

fn tasks_now() -> Option<u64> {
    fs::read_to_string("/proc/loadavg")
        .ok()?
        .split_once('/')?
        .1
        .split(' ')
        .next()?
        .parse()
        .ok()
}
