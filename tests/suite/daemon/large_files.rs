//! Files that are small to write and costly to read, with the memory and processor time capped.

use crate::support::exporter::Launch;

/// What `check` says of a config. The caps end a run that is quadratic or that expands its input.
#[track_caller]
fn assert_said(config: &str, expected: &str) {
    let launch = Launch::with_config(config).args(&["check", "--config-only"]);
    let (code, said) = launch.ulimit("-d 262144").ulimit("-t 50").run_to_end();
    assert!(matches!(code, Some(0 | 2)) && said.contains(expected), "{code:?}: {said}");
}

#[test]
fn deep_nesting_is_refused_at_once() {
    assert_said(&"- ".repeat(2_000_000), "line 1: values are nested more than 128 levels");
    assert_said(&r#"["]","#.repeat(800_000), "line 1: values are nested more than 128 levels");
}

#[test]
fn many_tag_directives_are_read_in_linear_time() {
    let directives: String = (0..150_000).map(|n| format!("%TAG !t{n}! tag:a,1:\n")).collect();
    assert_said(&(directives + "---\nslo: 1"), "line 150002: unknown key `slo`");
}

#[test]
fn a_file_that_needs_respelling_on_every_line_is_refused_in_linear_time() {
    assert_said(&"- 'a'#\n".repeat(100_000), "line 1: not valid YAML: comments must be separated");
}

#[test]
fn many_values_on_one_line_are_refused_at_their_limit() {
    assert_said(&format!("[[{}]]", "[],".repeat(1_300_000)), "too large");
}

#[test]
fn every_slo_may_have_a_long_repetition_in_its_match() {
    let slo = |n| {
        let pattern = format!(r"[\w.-]{{1,64}}/[\w.-]{{1,96}}-{n}");
        format!(
            "- {{name: s{n}, indicator: errors, objective: 99%, match: {{model_name: '{pattern}'}}}}\n"
        )
    };
    assert_said(&format!("slos:\n{}", (0..256).map(slo).collect::<String>()), "valid");
}
