//! The runtime defines what compilers and users call, with the signatures that they use.

use crate::support::{RUNTIME, both_vendors, gpu};
use gridrt_conformance::{Program, run};
use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use gridrt_llvm::sys::core::{LLVMGlobalGetValueType, LLVMPrintTypeToString};
use gridrt_llvm::{Context, Value, take_message};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::Read,
};

/// What NVIDIA's driver defines for every module.
const FROM_THE_DRIVER: [&str; 4] = ["__assertfail", "free", "malloc", "vprintf"];

/// The type of each function that a module shares with others, by name.
#[derive(Default)]
struct Functions {
    defined: BTreeMap<String, String>,
    called: BTreeSet<(String, String)>,
}

impl Functions {
    fn add(&mut self, bitcode: &[u8]) {
        let context = Context::default();
        let module = context.parse(bitcode).unwrap();
        for function in module.functions() {
            let (name, signature) = (function.name(), signature(function));
            if function.is_declaration() {
                if !name.starts_with("llvm.") && !function.users().is_empty() {
                    self.called.insert((name, signature));
                }
            } else if !matches!(function.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage) {
                self.defined.insert(name, signature);
            }
        }
    }

    fn of_runtime(gpu: Gpu) -> Self {
        let mut archive = ar::Archive::new(File::open(RUNTIME.archive(gpu)).unwrap());
        let mut functions = Self::default();
        while let Some(member) = archive.next_entry() {
            let mut bitcode = Vec::new();
            member.unwrap().read_to_end(&mut bitcode).unwrap();
            functions.add(&bitcode);
        }
        functions
    }

    fn of_program(program: &Program, gpu: Gpu, level: &str) -> Self {
        let mut functions = Self::default();
        for source in &program.sources {
            let mut compiler = RUNTIME.compiler(program, gpu);
            compiler.args([level, "-nogpulib", "--offload-device-only"]);
            compiler.args(["-c", "-emit-llvm", "-o", "-"]).arg(source);
            functions.add(&run(&mut compiler).unwrap().stdout);
        }
        functions
    }

    /// What is wrong with `program`'s calls, if these are the runtime's functions.
    fn faults_of(&self, program: &Self, gpu: Gpu) -> Vec<String> {
        let fault = |(name, used): &(String, String)| match program
            .defined
            .get(name)
            .or(self.defined.get(name))
        {
            Some(defined) if defined != used => Some(format!("{name} is {defined}, not {used}")),
            None if !is_from_driver(name, gpu) => Some(format!("{name}, {used}, is missing")),
            _ => None,
        };
        program.called.iter().filter_map(fault).collect()
    }
}

fn signature(function: Value<'_>) -> String {
    // SAFETY: it is a function, and the printer returns a string that the caller owns.
    unsafe {
        take_message(LLVMPrintTypeToString(LLVMGlobalGetValueType(
            function.raw(),
        )))
    }
}

fn is_from_driver(name: &str, gpu: Gpu) -> bool {
    gpu.vendor() == Vendor::Nvidia && FROM_THE_DRIVER.contains(&name)
}

#[test]
fn all_that_compilers_call_is_defined_with_its_signature() {
    let mut faults = BTreeSet::new();
    for gpu in both_vendors() {
        let runtime = Functions::of_runtime(gpu);
        let as_written = Program::all().unwrap().into_iter().map(|p| (p, "-O0"));
        // OpenMPOpt adds calls when it converts a kernel or builds a worker loop.
        let rewritten = (Program::read("tests/openmp/kernel_modes.c").unwrap(), "-O2");
        for (program, level) in as_written.chain([rewritten]) {
            let functions = Functions::of_program(&program, gpu, level);
            assert!(!functions.called.is_empty(), "{}", program.name);
            let found = runtime.faults_of(&functions, gpu);
            faults.extend(found.iter().map(|fault| format!("{gpu}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_missing_function_and_another_signature_are_noticed() {
    let mut program = Functions::default();
    program.add(
        b"declare void @omp_unheard_of()
          declare i64 @omp_get_level()
          @used = global [2 x ptr] [ptr @omp_unheard_of, ptr @omp_get_level]",
    );
    let gpu = gpu("sm_90");
    assert_eq!(
        Functions::of_runtime(gpu).faults_of(&program, gpu),
        [
            "omp_get_level is i32 (), not i64 ()",
            "omp_unheard_of, void (), is missing"
        ]
    );
}

/// The names in `exports.txt`, whose first lines say how to read it.
fn required_names() -> Vec<String> {
    let lines = include_str!("exports.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut names = Vec::new();
    for (prefix, words) in lines.filter_map(|line| line.split_once(':')) {
        for word in words.split_whitespace() {
            match word.strip_suffix('*') {
                Some(stem) => {
                    names.extend(["4", "4u", "8", "8u"].map(|end| [prefix, stem, end].concat()))
                }
                None => names.push([prefix, word].concat()),
            }
        }
    }
    names
}

#[test]
fn all_required_functions_are_defined() {
    for gpu in both_vendors() {
        let defined = Functions::of_runtime(gpu).defined;
        let mut missing = required_names();
        assert!(missing.contains(&"__kmpc_dispatch_next_8u".into()));
        missing.retain(|name| !defined.contains_key(name) && !is_from_driver(name, gpu));
        assert!(missing.is_empty(), "{gpu} lacks {missing:#?}");
    }
}
