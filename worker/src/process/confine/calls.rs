//! The system calls of a confined program: those that exist for it, those of them that are refused for their
//! arguments, and those that the supervisor answers.

use std::io;

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen,
    SeccompCmpOp::{self, Eq, MaskedEq, Ne},
    SeccompCondition, SeccompRule,
};

use crate::process::intercept::{Calls, compile};

/// Any call that is neither here nor supervised fails as it would on a kernel that lacks it, so libraries fall
/// back on an older one. That leaves out truncation by name, io_uring, tracing, keys, mounts, namespaces,
/// and System V's and POSIX's queues, semaphores and shared memory.
///
/// `seccomp` must stay out: with it, a program that outlived its supervisor could answer its own calls.
#[rustfmt::skip]
const KNOWN: &[c_long] = &[
    // Landlock decides where these may act.
    SYS_openat, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat,
    SYS_symlinkat, SYS_execve, SYS_execveat,
    // These only look at files.
    SYS_faccessat, SYS_faccessat2, SYS_newfstatat, SYS_fstat, SYS_statx, SYS_statfs, SYS_fstatfs,
    SYS_readlinkat, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask, SYS_getxattr, SYS_lgetxattr,
    SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
    // These change a file only if it is open for writing.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64,
    SYS_pwritev, SYS_pwritev2, SYS_lseek, SYS_ftruncate, SYS_fallocate, SYS_fsync, SYS_fdatasync,
    SYS_fadvise64, SYS_readahead, SYS_sendfile, SYS_copy_file_range, SYS_splice, SYS_tee,
    // These manage the program's descriptors, and wait for them.
    SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_fcntl, SYS_ioctl, SYS_pipe2, SYS_memfd_create,
    SYS_eventfd2, SYS_signalfd4, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_epoll_pwait2,
    // Sockets, of which it can make few.
    SYS_socket, SYS_socketpair, SYS_bind, SYS_connect, SYS_shutdown, SYS_getsockname, SYS_getpeername,
    SYS_getsockopt, SYS_setsockopt, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom, SYS_recvmsg,
    SYS_recvmmsg,
    // These manage the program's memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mlock,
    SYS_mlock2, SYS_munlock, SYS_mlockall, SYS_munlockall, SYS_membarrier, SYS_mbind, SYS_get_mempolicy,
    SYS_set_mempolicy, SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    // These manage the program's threads and children.
    // Without clone3, whose flags a filter cannot read, libraries use clone.
    SYS_clone, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_futex_waitv,
    SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_prctl, SYS_personality,
    SYS_setrlimit, SYS_setpgid, SYS_setsid,
    // These manage the program's signals and timers.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_restart_syscall, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_delete, SYS_timer_getoverrun, SYS_timer_gettime,
    SYS_timer_settime, SYS_timerfd_create, SYS_timerfd_gettime, SYS_timerfd_settime,
    // Without privileges the program can only keep the ids that it has, which make does for each command.
    SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid, SYS_setresuid, SYS_setresgid,
    // These only ask for information.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid,
    SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_getrlimit, SYS_getrusage,
    SYS_getpriority, SYS_ioprio_get, SYS_getcpu, SYS_sched_getaffinity, SYS_sched_getattr, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_sched_rr_get_interval,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_sysinfo, SYS_uname, SYS_getrandom,
];
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const KNOWN_HERE: &[c_long] = &[
    // Older forms of the calls above, and the setting of a thread's own registers.
    SYS_open, SYS_creat, SYS_mkdir, SYS_mknod, SYS_unlink, SYS_rmdir, SYS_rename, SYS_link, SYS_symlink,
    SYS_access, SYS_stat, SYS_lstat, SYS_readlink, SYS_getdents, SYS_dup2, SYS_pipe, SYS_eventfd,
    SYS_signalfd, SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_fork, SYS_vfork, SYS_pause,
    SYS_alarm, SYS_getpgrp, SYS_time, SYS_arch_prctl,
];
#[cfg(not(target_arch = "x86_64"))]
const KNOWN_HERE: &[c_long] = &[];

#[rustfmt::skip]
pub(super) const SETTING_XATTRS: [c_long; 6] = [
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
];

/// Each call that takes the flags of open(2), with their place among its arguments.
const OPENING: &[(c_long, u8)] = &[
    (SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
];

/// These requests only ask, or set a flag of the descriptor.
/// Others set a file's own flags, even if it is open for reading.
const IOCTLS: [Ioctl; 8] = [
    TCGETS, TCGETS2, TIOCGWINSZ, TIOCGPGRP, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX,
];

/// Others aim signals at any process, or take a lease that keeps the owner from a file.
#[rustfmt::skip]
const FCNTLS: [c_int; 12] = [
    F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_OFD_GETLK,
    F_GETPIPE_SZ, F_SETPIPE_SZ, F_GET_SEALS, F_ADD_SEALS,
];
const LOCKING_FCNTLS: [c_int; 4] = [F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW];

/// These concern the caller alone.
#[rustfmt::skip]
const PRCTLS: [c_int; 15] = [
    PR_SET_NAME, PR_GET_NAME, PR_SET_VMA, PR_SET_PDEATHSIG, PR_GET_DUMPABLE, PR_CAPBSET_READ,
    PR_SET_NO_NEW_PRIVS, PR_GET_NO_NEW_PRIVS, PR_SET_THP_DISABLE, PR_GET_THP_DISABLE,
    PR_SET_TIMERSLACK, PR_GET_TIMERSLACK, PR_SVE_GET_VL, PR_SME_GET_VL, PR_GET_AUXV,
];
// These numbers come from linux/prctl.h. The first two give the length of Arm's vectors.
const PR_SVE_GET_VL: c_int = 51;
const PR_SME_GET_VL: c_int = 64;
const PR_GET_AUXV: c_int = 0x4155_5856;

/// The first would give the worker a child. The others make namespaces, in which a process has privileges.
#[rustfmt::skip]
const REFUSED_CLONE_FLAGS: [c_int; 8] = [
    CLONE_PARENT, CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWNET, CLONE_NEWIPC, CLONE_NEWUTS,
    CLONE_NEWCGROUP,
];

/// The two filters. They must be applied in this order, since the last one forbids adding another.
pub(super) fn filters(network: bool) -> io::Result<[BpfProgram; 2]> {
    let mut known = supervised()?;
    known.extend(KNOWN.iter().chain(KNOWN_HERE).map(|&call| (call, vec![])));
    known.values_mut().for_each(Vec::clear);
    let denied = SeccompAction::Errno(EACCES as u32);
    let missing = SeccompAction::Errno(ENOSYS as u32);
    Ok([
        compile(refused(network)?, denied, SeccompAction::Allow)?,
        compile(known, SeccompAction::Allow, missing)?,
    ])
}

pub(super) fn supervised() -> io::Result<Calls> {
    let always = [
        SYS_fchmod,
        SYS_fchmodat,
        SYS_fchmodat2,
        SYS_fchown,
        SYS_fchownat,
        SYS_utimensat,
        SYS_flock,
        SYS_kill,
        SYS_tkill,
        SYS_tgkill,
        SYS_rt_sigqueueinfo,
        SYS_rt_tgsigqueueinfo,
        SYS_setpriority,
        SYS_ioprio_set,
        #[cfg(target_arch = "x86_64")]
        SYS_chmod,
        #[cfg(target_arch = "x86_64")]
        SYS_chown,
        #[cfg(target_arch = "x86_64")]
        SYS_lchown,
    ];
    let always = always.into_iter().chain(SETTING_XATTRS);
    let mut calls = Calls::from_iter(always.map(|call| (call, vec![])));
    // A first argument of 0 means the caller, which needs no answer.
    for call in [
        SYS_prlimit64,
        SYS_sched_setaffinity,
        SYS_sched_setattr,
        SYS_sched_setparam,
        SYS_sched_setscheduler,
    ] {
        calls.insert(call, vec![none_of(0, [0])?]);
    }
    let locking = LOCKING_FCNTLS.map(|command| rule(1, Eq, command));
    calls.insert(SYS_fcntl, locking.into_iter().collect::<io::Result<_>>()?);
    Ok(calls)
}

fn refused(network: bool) -> io::Result<Calls> {
    // These would leave the process group, and so outlive the job.
    let mut calls = Calls::from([(SYS_setsid, vec![]), (SYS_setpgid, vec![])]);
    for &(call, flags) in OPENING {
        // Landlock sees truncation only from version 3, and an access mode of 3 asks it for no right at all.
        let truncates = MaskedEq((O_ACCMODE | O_TRUNC) as u64);
        let rules = vec![
            rule(flags, truncates, O_RDONLY | O_TRUNC)?,
            rule(flags, MaskedEq(3), 3)?,
        ];
        calls.insert(call, rules);
    }
    let ioctls = IOCTLS.map(|request| request as c_int);
    calls.insert(SYS_ioctl, vec![none_of(1, ioctls)?]);
    let fcntls = FCNTLS.into_iter().chain(LOCKING_FCNTLS);
    calls.insert(SYS_fcntl, vec![none_of(1, fcntls)?]);
    calls.insert(SYS_prctl, vec![none_of(0, PRCTLS)?]);
    let cloning = REFUSED_CLONE_FLAGS.map(|flag| rule(0, MaskedEq(flag as u64), flag));
    calls.insert(SYS_clone, cloning.into_iter().collect::<io::Result<_>>()?);
    // One of a pair of datagram sockets can send to any other. The kernel reads "raw" as that kind.
    let pairs = vec![
        none_of(0, [AF_UNIX])?,
        rule(1, MaskedEq(0xf), SOCK_DGRAM)?,
        rule(1, MaskedEq(0xf), SOCK_RAW)?,
    ];
    calls.insert(SYS_socketpair, pairs);
    if network {
        // Sockets of the local kind lead to the desktop.
        calls.insert(SYS_socket, vec![none_of(0, [AF_INET, AF_INET6])?]);
    } else {
        calls.extend([SYS_socket, SYS_bind, SYS_connect].map(|call| (call, vec![])));
    }
    Ok(calls)
}

/// Matches if the argument at `index` passes the test.
fn rule(index: u8, test: SeccompCmpOp, value: c_int) -> io::Result<SeccompRule> {
    SeccompRule::new(vec![condition(index, test, value)?]).map_err(io::Error::other)
}

/// Matches if the argument at `index` has none of these values.
fn none_of(index: u8, values: impl IntoIterator<Item = c_int>) -> io::Result<SeccompRule> {
    let conditions = values.into_iter().map(|value| condition(index, Ne, value));
    SeccompRule::new(conditions.collect::<io::Result<_>>()?).map_err(io::Error::other)
}

/// The kernel reads only the lower half of each argument that is tested here.
fn condition(index: u8, test: SeccompCmpOp, value: c_int) -> io::Result<SeccompCondition> {
    let value = u64::from(value as u32);
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value).map_err(io::Error::other)
}
