//! The `mmfq` binary.

fn main() -> std::process::ExitCode {
    mmfq_cli::main(mmfq_cli::Registry::default())
}
