//! The `evobook` program. Its code is a library only so that `fuzz/` can reach its parsers.

/// A busy coordinator spends a tenth of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    evobook::main()
}
