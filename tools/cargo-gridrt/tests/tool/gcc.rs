//! One option puts gridrt's barriers into what GCC 12 links, and an unknown GCC is refused.

use crate::support::{awkward_folder, exits, gridrt, in_fixture};
use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

const GCC: &str = "gcc-12";
const LIBRARY: &str = "accel/nvptx-none/mgomp/libgomp.a";
const MARK: &str = "gridrt_gomp_barriers";

fn build(gcc: impl AsRef<Path>, out: &Path) -> Command {
    let mut command = gridrt("gcc build --gcc");
    command.arg(gcc.as_ref()).arg("--out").arg(out);
    command
}

/// The one line that a command prints.
fn line(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text.lines().count(), 1, "{text}");
    text.trim_end().to_owned()
}

fn installed_library() -> String {
    let path = line(Command::new(GCC).arg(format!("-print-file-name={LIBRARY}")));
    fs::read_to_string(path).unwrap()
}

/// Builds a program of this checkout in `folder`, and gives the PTX modules in it.
fn modules(source: &str, flags: &[&str], folder: &Path) -> Vec<String> {
    let (root, program) = (Path::new("../../../.."), folder.join("program"));
    let mut gcc = in_fixture(GCC);
    gcc.args(["-O2", "-no-pie", "-foffload=nvptx-none"]);
    gcc.arg("-foffload-options=nvptx-none=-Wa,--no-verify");
    gcc.args(flags).arg(root.join(source));
    exits(0, gcc.arg("-o").arg(&program)).lacks("warning");
    let bytes = fs::read(program).unwrap();
    let strings = String::from_utf8_lossy(&bytes);
    let modules = strings
        .split('\0')
        .filter(|text| text.contains("\n.version "));
    modules.map(str::to_owned).collect()
}

/// The one module that defines the team's barrier.
fn barriers(modules: &[String]) -> &str {
    let mut found = (modules.iter()).filter(|text| text.contains("DEF: gomp_team_barrier_wait\n"));
    let (first, second) = (found.next(), found.next());
    assert!(second.is_none(), "the barrier is defined twice");
    first.unwrap()
}

fn nvidia_tool(name: &str) -> Command {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    let cache = cache.map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    let cuda = env::var_os("GRIDRT_CUDA").map_or(cache.join("gridrt/cuda"), PathBuf::from);
    let mut command = Command::new(cuda.join("bin").join(name));
    command.arg("-arch=sm_90");
    command
}

/// A script that answers one question with `answer`, and is GCC 12 otherwise.
fn altered_gcc(folder: &Path, question: &str, answer: &str) -> PathBuf {
    let path = folder.join("gcc");
    let script =
        format!("#!/bin/sh\ncase $* in {question}) {answer} ;; *) exec {GCC} \"$@\" ;; esac\n");
    fs::write(&path, script).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// A GCC whose library has each `old` text replaced with a `new` one of the same length.
fn gcc_with_edits(folder: &Path, edits: &[(&str, &str)]) -> PathBuf {
    let mut library = installed_library();
    for (old, new) in edits {
        assert!(library.contains(old) && old.len() == new.len(), "{old}");
        library = library.replace(old, new);
    }
    fs::write(folder.join("gcc.a"), library).unwrap();
    altered_gcc(folder, "-print-file-name=*", r#"echo "$0.a""#)
}

#[test]
fn the_option_replaces_the_barriers_and_nvidias_tools_accept_the_result() {
    let (folder, stock) = (awkward_folder(), installed_library());
    let folder = folder.path();
    let option = line(&mut build(GCC, &folder.join("a,b=c\\d")));
    assert!(installed_library() == stock, "the installation changed");

    let source = "tests/gcc/constructs.c";
    assert!(!barriers(&modules(source, &["-fopenmp"], folder)).contains(MARK));
    for source in ["benches/gcc/barriers.c", "benches/gcc/long_tasks.c"] {
        assert!(barriers(&modules(source, &["-fopenmp", &option], folder)).contains(MARK));
    }
    let modules = modules(source, &["-fopenmp", &option], folder);
    assert!(barriers(&modules).contains(MARK));

    let mut nvlink = nvidia_tool("nvlink");
    for (index, module) in modules.iter().enumerate() {
        let (ptx, cubin) = (format!("{index}.ptx"), format!("{index}.cubin"));
        fs::write(folder.join(&ptx), module).unwrap();
        let mut ptxas = nvidia_tool("ptxas");
        exits(
            0,
            ptxas.current_dir(folder).args(["-c", &ptx, "-o", &cubin]),
        );
        nvlink.arg(cubin);
    }
    exits(0, nvlink.current_dir(folder).args(["-o", "linked.cubin"]));
}

#[test]
fn a_barrier_has_one_fence_beyond_the_team_and_that_at_device_scope() {
    let folder = awkward_folder();
    let option = line(&mut build(GCC, folder.path()));
    let flags = ["-fopenmp", &option];
    let code = modules("benches/gcc/barriers.c", &flags, folder.path()).concat();
    let fences = |name: &str| {
        let header = |text: &&str| text.split_inclusive('\n').next().unwrap().contains(name);
        // A declaration comes before the definition.
        let function = code.split(".visible .func").filter(header).last().unwrap();
        let is_fence = |word: &&str| word.starts_with("fence.") || word.starts_with("membar.");
        let words = function.split_whitespace().filter(is_fence);
        Vec::from_iter(words.filter(|word| *word != "membar.cta;"))
    };
    for end in ["", "_end", "_final", "_cancel", "_cancel_end"] {
        let name = format!(" gomp_team_barrier_wait{end}(");
        assert_eq!(fences(&name), ["fence.sc.gpu;"], "{name}");
    }
    assert!(fences(" gomp_work_share_end\n").is_empty());
    assert!(fences(" gomp_work_share_end_cancel\n").is_empty());
    assert!(fences(" gomp_work_share_start").contains(&"membar.sys;"));
}

#[test]
fn openacc_keeps_its_own_library() {
    let folder = awkward_folder();
    let option = line(&mut build(GCC, folder.path()));
    let source = folder.path().join("acc.c");
    let text = "#include <openacc.h>\nint main(void) {\n  int on = 0;\n\
        #pragma acc parallel copy(on)\n  on = acc_on_device(on);\n  return on;\n}\n";
    fs::write(&source, text).unwrap();
    let modules = |flags| modules(source.to_str().unwrap(), flags, folder.path());
    let with_option = ["-fopenacc", "-O0", &option];
    let stock = modules(&with_option[..2]);
    assert!(stock.concat().contains("DEF: acc_on_device"));
    assert!(modules(&with_option) == stock);
}

#[test]
fn the_offsets_are_those_of_the_library() {
    let folder = awkward_folder();
    let gcc = gcc_with_edits(folder.path(), &[("+960]", "+992]"), ("+964]", "+996]")]);
    let option = line(&mut build(gcc, folder.path()));
    let modules = modules(
        "benches/gcc/barriers.c",
        &["-fopenmp", &option],
        folder.path(),
    );
    let has = |offset| barriers(&modules).contains(offset);
    assert!(has("+992]") && has("+996]") && !has("+960]") && !has("+964]"));
}

#[test]
fn an_unknown_library_is_refused_and_nothing_is_written() {
    for (old, new, reason) in [
        (
            "+132]",
            "+140]",
            "gomp_team_barrier_cancel does not set its flag",
        ),
        ("+136]", "+140]", "gomp_work_share_end does not count in"),
        (
            "+964],",
            "+968],",
            "does not show where task_queued_count is",
        ),
        ("bar.o/", "baz.o/", "it has no bar.o"),
        ("wait_last", "wait_next", "gomp_barrier_wait_next is new"),
        (
            "handle_tasks (.param .u32",
            "handle_tasks (.param .u64",
            "gomp_barrier_handle_tasks is new, or has other parameters",
        ),
    ] {
        let folder = awkward_folder();
        let (gcc, out) = (
            gcc_with_edits(folder.path(), &[(old, new)]),
            folder.path().join("out"),
        );
        exits(1, &mut build(gcc, &out))
            .has("gridrt does not recognise")
            .has(reason);
        assert!(!out.exists());
    }
}

#[test]
fn a_library_that_is_cut_short_is_refused() {
    let (folder, stock) = (awkward_folder(), installed_library());
    let gcc = gcc_with_edits(folder.path(), &[]);
    fs::write(gcc.with_extension("a"), &stock[..stock.len() - 100]).unwrap();
    exits(1, &mut build(gcc, folder.path())).has("gcc.a: it is cut short");
}

#[test]
fn an_unfit_compiler_is_refused() {
    for (question, answer, message) in [
        (
            "-dumpversion",
            "echo 11.4.0",
            "has version 11.4.0, and gridrt needs GCC 12 to 16",
        ),
        ("-dumpversion", "echo 17", "has version 17"),
        (
            "-print-file-name=*",
            r#"echo "${1#*=}""#,
            "cannot offload to NVIDIA GPUs",
        ),
        ("-dumpmachine", "echo elsewhere", "keeps its own barriers"),
    ] {
        let folder = awkward_folder();
        let gcc = altered_gcc(folder.path(), question, answer);
        exits(1, &mut build(gcc, folder.path())).has(message);
        assert!(!folder.path().join("elsewhere/12").join(LIBRARY).exists());
    }
    exits(1, &mut build("no-such-gcc", Path::new("unused"))).has("cannot run no-such-gcc");
}

#[test]
fn the_installation_is_not_a_place_to_write_to() {
    let folder = awkward_folder();
    let (root, stock) = (folder.path(), installed_library());
    let machine = line(Command::new(GCC).arg("-dumpmachine"));
    let library = root.join(machine).join("12").join(LIBRARY);
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    fs::write(&library, &stock).unwrap();
    let answer = format!(r#"echo "${{0%/*}}"/*/12/{LIBRARY}"#);
    let gcc = altered_gcc(root, "-print-file-name=*", &answer);
    exits(1, &mut build(gcc, root)).has("is GCC's own folder");
    assert!(fs::read_to_string(library).unwrap() == stock);
}
