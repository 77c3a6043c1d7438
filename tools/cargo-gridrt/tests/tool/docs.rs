//! Builds the examples of `README.md` and `docs/*.md`, from the pages themselves.

use crate::support::{checkout, exits, gridrt, in_project, new_project};
use std::{fs, path::Path};

/// A fenced block of code.
struct Example {
    /// Its page and line, such as `rust_51`, so that a compiler's message leads there.
    name: String,
    code: String,
}

/// There is at least one.
fn examples(language: &str) -> Vec<Example> {
    let root = checkout();
    let docs = fs::read_dir(root.join("docs")).unwrap();
    let mut pages: Vec<_> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension() == Some("md".as_ref()));
    let mut examples = Vec::new();
    for page in pages.into_iter().chain([root.join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let page = page.file_stem().unwrap().to_str().unwrap().to_lowercase();
        for (start, fence) in text.match_indices(&format!("```{language}\n")) {
            let (code, _) = text[start + fence.len()..].split_once("```").unwrap();
            examples.push(Example {
                name: format!("{page}_{}", text[..start].matches('\n').count() + 1),
                code: code.to_owned(),
            });
        }
    }
    assert!(!examples.is_empty(), "no page has {language}");
    examples
}

/// What a fragment takes for granted, unless it has imports of its own.
const IMPORTS: &str = "use gridrt::{sync::{Ordering::*, scope::Device, *}, *};";
/// What statements outside a kernel take for granted.
const KERNEL: &str =
    "#[kernel] fn kernel(mut team: Team<'_>, is_bad: bool, cost: f32, index: usize)";
/// The same for those after this comment.
const HOST_MARK: &str = "// On the host:";
const HOST: &str = "
    use gridrt_host::{Buffer, Shape};
    fn host(device: gridrt_host::Device, input: Buffer<u32>, mut total: Buffer<u32>)
        -> gridrt_host::Result<()>";

/// The contents of a module that gives a fragment its context.
fn completed(fragment: &str) -> String {
    if fragment.starts_with("use ") {
        return fragment.to_owned();
    }
    if !fragment.contains("#[kernel") {
        return format!("{IMPORTS}\n{KERNEL} {{\n{fragment}}}");
    }
    match fragment.split_once(HOST_MARK) {
        Some((kernel, host)) => format!(
            "{IMPORTS}\n{kernel}#[cfg(not(gpu))] mod host {{ use super::*; {HOST} {{{host} Ok(()) }} }}"
        ),
        None => format!("{IMPORTS}\n{fragment}"),
    }
}

/// Each fragment becomes a module of one program. A whole file is a program or a test of its own.
#[test]
fn rust_examples_build_and_the_whole_ones_run() {
    let folder = tempfile::tempdir().unwrap();
    let project = new_project(folder.path(), "pages");
    let write = |path: &str, text: &str| fs::write(project.join(path), text).unwrap();
    let run = |arguments: &str| exits(0, &mut in_project(&project, arguments));
    let mut main = "#![cfg_attr(gpu, no_std, no_main)]\n#![allow(unused)]\n".to_owned();
    fs::create_dir(project.join("examples")).unwrap();
    for Example { name, code } in examples("rust") {
        if code.contains("device_tests!") {
            write("tests/device.rs", &code);
            run("test --test device");
        } else if code.contains("fn main") {
            write(&format!("examples/{name}.rs"), &code);
            run(&format!("run --example {name}"));
        } else {
            write(&format!("src/{name}.rs"), &completed(&code));
            main += &format!("mod {name};\n");
        }
    }
    let opens_device = "#[cfg(not(gpu))] fn main() { gridrt_host::Device::open().unwrap(); }";
    write("src/main.rs", &(main + opens_device));
    run("run");
}

fn simulate(source: &Path, code: &str) {
    fs::write(source, code).unwrap();
    exits(0, gridrt("openmp run --sim").arg(source));
}

#[test]
fn c_examples_run() {
    let folder = tempfile::tempdir().unwrap();
    for Example { name, mut code } in examples("c") {
        if !code.contains("int main") {
            code += "int main(void) {\n#pragma omp target\n;\n}\n";
        }
        simulate(&folder.path().join(name + ".c"), &code);
    }
}

#[test]
fn fortran_examples_run() {
    let folder = tempfile::tempdir().unwrap();
    for Example { name, code } in examples("fortran") {
        simulate(&folder.path().join(name + ".f90"), &code);
    }
}
