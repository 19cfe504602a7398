fn main() -> std::process::ExitCode {
    firedrill::main()
}
