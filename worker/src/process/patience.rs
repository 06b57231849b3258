//! Whether a core's thread interrupts its engine to read a line.
//!
//! Linux runs a thread as soon as its input comes, so each `info` line takes the processor from the search. That is
//! a tenth of a very short search. Without a clock, the lines can as well wait until the engine has finished.

/// Switches between the batch scheduling policy and the usual one.
/// The policy holds for the calling thread, and a program that this thread starts would inherit it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn be_patient(is_patient: bool) {
    use std::cell::Cell;

    thread_local! {
        static IS_PATIENT: Cell<bool> = const { Cell::new(false) };
        static HAD_THE_USUAL_POLICY: bool = {
            // SAFETY: the call takes no pointer.
            let policy = unsafe { libc::syscall(libc::SYS_sched_getscheduler, 0) };
            policy == libc::c_long::from(libc::SCHED_OTHER)
        };
    }
    // A policy that the owner has chosen stays.
    if IS_PATIENT.replace(is_patient) == is_patient || !HAD_THE_USUAL_POLICY.with(|usual| *usual) {
        return;
    }
    let policy = if is_patient {
        libc::SCHED_BATCH
    } else {
        libc::SCHED_OTHER
    };
    // The kernel's `sched_param` is this one number. musl's wrapper of the call always fails.
    let priority: libc::c_int = 0;
    // SAFETY: the kernel only reads `priority`, which outlives the call. A failure changes nothing.
    unsafe { libc::syscall(libc::SYS_sched_setscheduler, 0, policy, &raw const priority) };
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn be_patient(_: bool) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// The 41st field of proc(5)'s `stat`.
    fn policy() -> i32 {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        let (_, from_the_third) = stat.rsplit_once(") ").unwrap();
        from_the_third.split(' ').nth(38).unwrap().parse().unwrap()
    }

    #[test]
    fn a_patient_thread_gets_its_own_policy_back() {
        let own = policy();
        be_patient(true);
        assert_ne!(policy(), libc::SCHED_OTHER);
        be_patient(false);
        assert_eq!(policy(), own);
    }
}
