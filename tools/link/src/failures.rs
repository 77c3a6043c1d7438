//! Makes a lane that panics or fails do so at once on AMD.
//!
//! The back end runs a block that ends the program after all else, with its lanes masked off until
//! then. The rest of the wave would go on without them, and may wait for them for ever. So each
//! branch to such a block gets a copy of it that seems to carry on where the other lanes do.

use anyhow::Result;
use gridrt_llvm::sys::{core::*, prelude::*};
use gridrt_llvm::{Builder, Module, Value};
use std::collections::HashMap;

pub fn keep_in_place(module: &mut Module<'_>) -> Result<()> {
    // Without phis, an edge can be moved with no more ado.
    module.run_passes("function(reg2mem)", None)?;
    for function in module.functions() {
        let mut blocks: HashMap<_, Vec<_>> = HashMap::new();
        let instructions = function.instructions();
        for &instruction in &instructions {
            blocks
                .entry(parent(instruction))
                .or_default()
                .push(instruction);
        }
        let failure = |block| match blocks.get(&block)?.split_last()? {
            (end, body) if end.is(LLVMIsAUnreachableInst) => Some(body.to_vec()),
            _ => None,
        };
        for branch in instructions.iter().filter(|i| i.is(LLVMIsABranchInst)) {
            let Some(targets) = successors::<2>(*branch) else {
                continue;
            };
            for (index, target) in (0..).zip(targets) {
                // `reg2mem` puts a block of its own on an edge that had phis.
                let (end, edge) = blocks[&target].split_last().expect("a block has an end");
                let beyond = only_successor(*end).and_then(failure);
                let body = failure(target).or(beyond.map(|rest| [edge, &rest].concat()));
                if let Some(body) = body.filter(|body| can_be_copied(body)) {
                    // SAFETY: the branch has two successors, and the body has no phi and no end.
                    unsafe { divert(module, *branch, index, &body) };
                    break;
                }
            }
        }
    }
    module.run_passes("function(unreachableblockelim,mem2reg)", None)?;
    module.verify()
}

/// Whether a block calls something, and is no place at which lanes are meant to join.
fn can_be_copied(body: &[Value<'_>]) -> bool {
    let callees: Vec<_> = body.iter().filter_map(|call| call.callee()).collect();
    let joins = |callee: &Value<'_>| callee.name() == "llvm.amdgcn.wave.barrier";
    !callees.is_empty() && !callees.iter().any(joins)
}

fn parent(instruction: Value<'_>) -> LLVMBasicBlockRef {
    // SAFETY: it is an instruction of a function.
    unsafe { LLVMGetInstructionParent(instruction.raw()) }
}

fn successors<const COUNT: usize>(end: Value<'_>) -> Option<[LLVMBasicBlockRef; COUNT]> {
    // SAFETY: it ends a block, and the indices are below the count.
    unsafe {
        (LLVMGetNumSuccessors(end.raw()) as usize == COUNT)
            .then(|| std::array::from_fn(|index| LLVMGetSuccessor(end.raw(), index as u32)))
    }
}

fn only_successor(end: Value<'_>) -> Option<LLVMBasicBlockRef> {
    successors(end).map(|[next]| next)
}

/// Sends one side of a branch through a copy of `body`, and then on to the other side.
#[allow(unsafe_op_in_unsafe_fn, reason = "all of it edits one live function")]
unsafe fn divert(module: &Module<'_>, branch: Value<'_>, side: u32, body: &[Value<'_>]) {
    let (context, other) = (
        module.context().raw(),
        LLVMGetSuccessor(branch.raw(), 1 - side),
    );
    let function = LLVMGetBasicBlockParent(other);
    let block = LLVMAppendBasicBlockInContext(context, function, c"".as_ptr());
    let (builder, mut copies) = (Builder::at_end(module, block), HashMap::new());
    for &instruction in body {
        let copy = LLVMInstructionClone(instruction.raw());
        for (index, operand) in (0..).zip(instruction.operands()) {
            if let Some(&own) = copies.get(&operand.raw()) {
                LLVMSetOperand(copy, index, own);
            }
        }
        if let Some(callee) = Value::from_raw(copy).callee() {
            Value::from_raw(copy).remove_flag("noreturn");
            if callee.is(LLVMIsAFunction) && !callee.is_declaration() {
                callee.remove_flag("noreturn");
            }
        }
        LLVMInsertIntoBuilder(builder.raw(), copy);
        copies.insert(instruction.raw(), copy);
    }
    LLVMBuildBr(builder.raw(), other);
    LLVMSetSuccessor(branch.raw(), side, block);
}
