//! Answers the calls that change a file's attributes or another process, by what they aim at.
//!
//! After our look, the program could bend a path or give up a process id. So the supervisor takes hold of the
//! target, checks what it holds, and makes the change itself.

use std::{
    fs::{self, File, Permissions},
    io,
    os::{
        fd::AsRawFd,
        unix::fs::{MetadataExt, PermissionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, utimensat},
    io::Errno,
    process::{Pid, PidfdFlags, getpgid, pidfd_open},
};

use super::calls::SETTING_XATTRS;
use crate::process::intercept::{Answer, Call, check};

/// This number comes from linux/ioprio.h.
const IOPRIO_WHO_PROCESS: i32 = 1;

/// A file that a call names.
enum Target {
    /// The argument at this index is its descriptor.
    Open(usize),
    /// The argument at the index `path` is its path, which starts from the descriptor `folder`.
    Named {
        folder: i32,
        path: usize,
        flags: i32,
    },
}

/// A file below one of the program's own folders, which stays the same file whatever becomes of its path.
struct OwnFile(File);

pub(super) fn answer(call: &Call, own_folders: &[PathBuf]) -> io::Result<Answer> {
    let own = |target| OwnFile::hold(call, target, own_folders);
    let at = |flags| Target::Named {
        folder: call.integer(0),
        path: 1,
        flags,
    };
    #[cfg(target_arch = "x86_64")]
    let here = |flags| Target::Named {
        folder: libc::AT_FDCWD,
        path: 0,
        flags,
    };
    let [first, second, third, fourth, fifth, _] = call.arguments.map(|argument| argument as i32);
    match call.number {
        libc::SYS_fchmod => own(Target::Open(0))?.set_mode(second),
        libc::SYS_fchmodat => own(at(0))?.set_mode(third),
        libc::SYS_fchmodat2 => own(at(fourth))?.set_mode(third),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => own(here(0))?.set_mode(second),

        libc::SYS_fchown => own(Target::Open(0))?.keep_owner(second, third),
        libc::SYS_fchownat => own(at(fifth))?.keep_owner(third, fourth),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => own(here(0))?.keep_owner(second, third),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => own(here(libc::AT_SYMLINK_NOFOLLOW))?.keep_owner(second, third),

        libc::SYS_utimensat if call.arguments[1] == 0 => own(Target::Open(0))?.set_times(call),
        libc::SYS_utimensat => own(at(fourth))?.set_times(call),

        // Every tool that copies files copes with a file system that has no extended attributes.
        number if SETTING_XATTRS.contains(&number) => Err(Errno::OPNOTSUPP.into()),

        // Only the caller can take its lock. By swapping descriptors now it could lock a file that it may
        // read, which changes no file and ends with the program.
        libc::SYS_flock | libc::SYS_fcntl => own(Target::Open(0)).map(|_| Answer::Proceed),

        libc::SYS_kill if first != call.process()? => signal_in_group(call, first, second),
        libc::SYS_setpriority if first == libc::PRIO_PROCESS as i32 => only_itself(call, second),
        libc::SYS_ioprio_set if first == IOPRIO_WHO_PROCESS => only_itself(call, second),
        // Engines place their threads and may insist on success, but a thread's id cannot be held.
        libc::SYS_sched_setaffinity if is_other_thread(call, first) => Ok(Answer::Done),
        libc::SYS_kill
        | libc::SYS_tkill
        | libc::SYS_tgkill
        | libc::SYS_rt_sigqueueinfo
        | libc::SYS_rt_tgsigqueueinfo
        | libc::SYS_prlimit64
        | libc::SYS_sched_setaffinity
        | libc::SYS_sched_setattr
        | libc::SYS_sched_setparam
        | libc::SYS_sched_setscheduler => only_itself(call, first),
        _ => Err(Errno::PERM.into()),
    }
}

/// The ids of the calling thread and of its process cannot pass to another while the call lasts.
fn only_itself(call: &Call, id: i32) -> io::Result<Answer> {
    if id == 0 || id == call.thread || id == call.process()? {
        Ok(Answer::Proceed)
    } else {
        Err(Errno::PERM.into())
    }
}

fn is_other_thread(call: &Call, id: i32) -> bool {
    id != call.thread && call.in_proc(format!("task/{id}")).exists()
}

/// A program's processes are those of its group, which none can leave. The group's leader is our guardian.
fn signal_in_group(call: &Call, id: i32, signal: i32) -> io::Result<Answer> {
    // An id of 0 or less names a whole group, or every process.
    let target = Pid::from_raw(id.max(0)).ok_or(Errno::PERM)?;
    let held = pidfd_open(target, PidfdFlags::empty())?;
    let group = getpgid(Some(Pid::from_raw(call.thread).ok_or(Errno::PERM)?))?;
    // SAFETY: the call takes no pointers. Unlike rustix's, it accepts the group 0 of the kernel's own threads.
    let targets_group = unsafe { libc::getpgid(id) };
    if target == group || targets_group != group.as_raw_nonzero().get() {
        return Err(Errno::PERM.into());
    }
    let no_details = std::ptr::null::<libc::siginfo_t>();
    let send = libc::SYS_pidfd_send_signal;
    // SAFETY: the only pointer may be null.
    check(unsafe { libc::syscall(send, held.as_raw_fd(), signal, no_details, 0) })?;
    Ok(Answer::Done)
}

impl OwnFile {
    fn hold(call: &Call, target: Target, own_folders: &[PathBuf]) -> io::Result<OwnFile> {
        let mut how = OFlags::PATH | OFlags::CLOEXEC;
        let path = match target {
            Target::Open(index) => call.descriptor(call.integer(index)),
            Target::Named {
                folder,
                path,
                flags,
            } => {
                let path = call.path(path)?;
                let is_empty = path.as_os_str().is_empty();
                if is_empty && flags & libc::AT_EMPTY_PATH == 0 {
                    return Err(Errno::NOENT.into());
                }
                if !is_empty && flags & libc::AT_SYMLINK_NOFOLLOW != 0 {
                    how |= OFlags::NOFOLLOW;
                }
                // The C library names an open file like this, and we are another self.
                match path.strip_prefix("/proc/self") {
                    Ok(rest) => call.in_proc(rest),
                    Err(_) if is_empty => call.descriptor(folder),
                    Err(_) => call.descriptor(folder).join(path),
                }
            }
        };
        let file = OwnFile(rustix::fs::open(path, how, Mode::empty())?.into());
        // Landlock lets no file be linked or moved into these folders, so a file there is nowhere else. The
        // folders themselves keep their modes, which shut other users out.
        let place = fs::read_link(file.link())?;
        let is_below = |folder: &PathBuf| place.starts_with(folder) && place != *folder;
        if own_folders.iter().any(is_below) {
            Ok(file)
        } else {
            Err(Errno::PERM.into())
        }
    }

    /// Leads to the held file itself, even if that is a symbolic link.
    fn link(&self) -> PathBuf {
        Path::new("/proc/self/fd").join(self.0.as_raw_fd().to_string())
    }

    /// Sets the file's permissions, but never so that it becomes a program that runs with the owner's rights.
    fn set_mode(&self, mode: i32) -> io::Result<Answer> {
        fs::set_permissions(self.link(), Permissions::from_mode(mode as u32 & 0o777))?;
        Ok(Answer::Done)
    }

    /// Tools that copy a file give it the owner that it has anyway. An id of -1 asks for no change.
    fn keep_owner(&self, user: i32, group: i32) -> io::Result<Answer> {
        let metadata = self.0.metadata()?;
        let stays = |wanted: i32, present: u32| wanted == -1 || wanted as u32 == present;
        if stays(user, metadata.uid()) && stays(group, metadata.gid()) {
            Ok(Answer::Done)
        } else {
            Err(Errno::PERM.into())
        }
    }

    /// Sets the file's times. `call` must be a call of utimensat(2).
    fn set_times(&self, call: &Call) -> io::Result<Answer> {
        let now = rustix::fs::UTIME_NOW;
        let words = match call.arguments[2] {
            0 => [0, now, 0, now],
            _ => call.words(2)?,
        };
        let time = |tv_sec, tv_nsec| Timespec { tv_sec, tv_nsec };
        let times = Timestamps {
            last_access: time(words[0], words[1]),
            last_modification: time(words[2], words[3]),
        };
        utimensat(CWD, self.link(), &times, AtFlags::empty())?;
        Ok(Answer::Done)
    }
}
