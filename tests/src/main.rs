//! The `mmfq` binary, built where the end-to-end tests can find it.

fn main() -> std::process::ExitCode {
    mmfq_cli::main(mmfq_cli::Registry::default())
}
