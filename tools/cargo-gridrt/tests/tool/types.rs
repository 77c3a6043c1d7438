//! The claims that types make: `fixture/tests/refused.rs` gets the errors that it marks, and no others.

use crate::support::{cargo, fixture};
use cargo_metadata::{Message, diagnostic::DiagnosticLevel};
use std::collections::BTreeMap;

#[test]
fn each_marked_line_is_refused() {
    let mut check = cargo("check --test refused --message-format=json");
    let output = check.output().unwrap();
    let mut errors = BTreeMap::<usize, String>::new();
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerMessage(found) = message.unwrap()
            && found.message.level == DiagnosticLevel::Error
        {
            let error = found.message;
            let span = error.spans.iter().find(|span| span.is_primary);
            let said = errors.entry(span.map_or(0, |span| span.line_start));
            *said.or_default() += &error.rendered.unwrap();
        }
    }
    let source = std::fs::read_to_string(fixture().join("tests/refused.rs")).unwrap();
    let mut wrong = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let Some((_, expected)) = line.split_once(" //~ ") else {
            continue;
        };
        let said = errors.remove(&number).unwrap_or_default();
        let is_expected = |line: &str| line.starts_with("error") && line.contains(expected);
        if !said.lines().any(is_expected) {
            wrong.push(format!("line {number} lacks {expected}: {line}\n{said}"));
        }
    }
    wrong.extend(errors.into_values());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
