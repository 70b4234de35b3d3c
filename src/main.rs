fn main() -> std::process::ExitCode {
    vllm_slo_exporter::app::cli::main()
}
