fn main() -> std::process::ExitCode {
    evobook_trainer::main()
}
