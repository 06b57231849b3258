/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// A test failed, or `check` or `doctor` found a fault.
    Failed = 1,
    Error = 2,
    Undecided = 3,
}
