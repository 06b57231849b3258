//! What the operating system says about time and load.

use std::{
    fs,
    time::{Duration, Instant, SystemTime},
};

use evobook_proto::{MAX_NAME_BYTES, printable};
use sysinfo::{CpuRefreshKind, System};

/// The processor's name, or its architecture where the system tells no more.
pub(crate) fn processor_name() -> String {
    let brand = System::new().ok().and_then(|mut system| {
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        Some(printable(
            system.cpus().first()?.brand().trim(),
            MAX_NAME_BYTES,
        ))
    });
    let brand = brand.filter(|brand| !brand.is_empty());
    brand.unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

/// Time that the machine spent asleep, which the monotonic clock may leave out.
pub(crate) struct SleepWatch(Instant, SystemTime);

impl SleepWatch {
    pub fn start() -> SleepWatch {
        SleepWatch(Instant::now(), SystemTime::now())
    }

    pub fn slept(&self) -> Duration {
        self.1
            .elapsed()
            .unwrap_or_default()
            .saturating_sub(self.0.elapsed())
    }
}

/// How long the threads of a process have been ready to run without a core. Zero outside Linux.
pub(crate) fn process_delay(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    threads
        .map(|thread| delay_in(&thread.path().join("schedstat")))
        .sum()
}

/// How long the calling thread has been ready to run without a core. It is zero outside Linux.
pub(crate) fn own_delay() -> Duration {
    delay_in("/proc/thread-self/schedstat".as_ref())
}

fn delay_in(schedstat: &std::path::Path) -> Duration {
    let nanos = fs::read_to_string(schedstat)
        .ok()
        .and_then(|text| text.split(' ').nth(1)?.parse().ok());
    Duration::from_nanos(nanos.unwrap_or(0))
}

/// The CPU time of the calling thread, where the system tells it.
#[cfg(unix)]
pub(crate) fn thread_cpu_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime)
        .try_into()
        .ok()
}

#[cfg(not(unix))]
pub(crate) fn thread_cpu_time() -> Option<Duration> {
    None
}

/// A core may keep eight engines, with four pipes each, so the usual soft limit of 1,024 is too low.
pub(crate) fn raise_file_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(1 << 16) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

/// Lets the owner's own programs go first. On Linux this holds for the calling thread and what it
/// starts; elsewhere, for the whole process and what it starts.
pub fn lower_priority() {
    // The call fails only when the priority is lower already.
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(None, 10);
    #[cfg(windows)]
    #[allow(unsafe_code)]
    // SAFETY: a process's handle to itself is always valid.
    unsafe {
        use windows_sys::Win32::System::Threading::{
            BELOW_NORMAL_PRIORITY_CLASS, GetCurrentProcess, SetPriorityClass,
        };
        SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS);
    }
}

/// The processors that a core's thread may use. Its engines inherit that.
pub(crate) struct Affinity {
    #[cfg(target_os = "linux")]
    sets: Option<[rustix::thread::CpuSet; 2]>,
}

#[cfg(target_os = "linux")]
impl Affinity {
    pub fn of_core(index: usize) -> Affinity {
        use rustix::thread::{CpuSet, sched_getaffinity};
        let sets = sched_getaffinity(None).ok().and_then(|all| {
            let mut own = CpuSet::new();
            own.set(
                (0..CpuSet::MAX_CPU)
                    .filter(|&cpu| all.is_set(cpu))
                    .cycle()
                    .nth(index)?,
            );
            Some([own, all])
        });
        Affinity { sets }
    }

    pub fn suit(&self, threads: u32) {
        if let Some(sets) = &self.sets
            && let Err(error) =
                rustix::thread::sched_setaffinity(None, &sets[usize::from(threads > 1)])
        {
            tracing::warn!("cannot keep a core to one processor: {error}");
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Affinity {
    pub fn of_core(_: usize) -> Affinity {
        tracing::warn!("--affinity works only on Linux");
        Affinity {}
    }

    pub fn suit(&self, _: u32) {}
}
