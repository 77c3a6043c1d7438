//! Safe readers for the parts of LLVM's IR that only the decoder needs.

use gridrt_llvm::sys::{core::*, prelude::*, *};
use gridrt_llvm::{Value, walk};
use std::slice;

/// Defines functions that each check a value's class and then read from it.
macro_rules! readers {
    ($($(#[$doc:meta])* fn $name:ident($value:ident: $($class:ident)|+ $(, $arg:ident: $kind:ty)*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        #[allow(clippy::extra_unused_lifetimes, reason = "some results borrow the module")]
        pub fn $name<'m>(value: Value<'m> $(, $arg: $kind)*) -> $result {
            assert!($(value.is($class))||+, "wrong class of value: {value}");
            let $value = value.raw();
            // SAFETY: the class is checked, and whatever is returned belongs to the same module.
            unsafe { $body }
        }
    )*};
}

readers! {
    fn opcode(v: LLVMIsAInstruction | LLVMIsAConstantExpr) -> LLVMOpcode {
        if LLVMIsAInstruction(v).is_null() { LLVMGetConstOpcode(v) } else { LLVMGetInstructionOpcode(v) }
    }
    fn int_predicate(v: LLVMIsAICmpInst) -> LLVMIntPredicate { LLVMGetICmpPredicate(v) }
    fn float_predicate(v: LLVMIsAFCmpInst) -> LLVMRealPredicate { LLVMGetFCmpPredicate(v) }
    fn alignment(v: LLVMIsAGlobalVariable | LLVMIsAAllocaInst | LLVMIsALoadInst | LLVMIsAStoreInst
        | LLVMIsAAtomicRMWInst | LLVMIsAAtomicCmpXchgInst) -> u32 { LLVMGetAlignment(v) }
    fn is_volatile(v: LLVMIsALoadInst | LLVMIsAStoreInst) -> bool { LLVMGetVolatile(v) != 0 }
    fn ordering(v: LLVMIsALoadInst | LLVMIsAStoreInst | LLVMIsAFenceInst | LLVMIsAAtomicRMWInst) -> LLVMAtomicOrdering {
        LLVMGetOrdering(v)
    }
    /// The orderings on success and on failure.
    fn exchange_orderings(v: LLVMIsAAtomicCmpXchgInst) -> [LLVMAtomicOrdering; 2] {
        [LLVMGetCmpXchgSuccessOrdering(v), LLVMGetCmpXchgFailureOrdering(v)]
    }
    fn update(v: LLVMIsAAtomicRMWInst) -> LLVMAtomicRMWBinOp { LLVMGetAtomicRMWBinOp(v) }
    /// Whether the instruction is atomic in the `syncscope` of this name.
    fn has_scope(v: LLVMIsAInstruction, name: &str) -> bool {
        let context = LLVMGetTypeContext(LLVMTypeOf(v));
        LLVMIsAtomic(v) != 0
            && LLVMGetAtomicSyncScopeID(v) == LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len())
    }
    fn indices(v: LLVMIsAExtractValueInst | LLVMIsAInsertValueInst) -> Vec<u32> {
        slice::from_raw_parts(LLVMGetIndices(v), LLVMGetNumIndices(v) as usize).to_vec()
    }
    /// For each result, the element that it takes, if that is defined.
    fn shuffle_mask(v: LLVMIsAShuffleVectorInst) -> Vec<Option<usize>> {
        (0..LLVMGetNumMaskElements(v)).map(|i| LLVMGetMaskValue(v, i).try_into().ok()).collect()
    }
    /// How many of a call's arguments come before the variadic ones, if it has such.
    fn fixed_arguments(v: LLVMIsACallInst) -> Option<usize> {
        let signature = LLVMGetCalledFunctionType(v);
        (LLVMIsFunctionVarArg(signature) != 0).then(|| LLVMCountParamTypes(signature) as usize)
    }
    fn is_variadic(v: LLVMIsAFunction) -> bool { LLVMIsFunctionVarArg(LLVMGlobalGetValueType(v)) != 0 }
    fn parameters(v: LLVMIsAFunction) -> Vec<Value<'m>> {
        (0..LLVMCountParams(v)).map(|i| Value::from_raw(LLVMGetParam(v, i))).collect()
    }
    /// The type of a parameter that is passed by value behind a pointer.
    fn by_value_type(v: LLVMIsAFunction, parameter: u32) -> Option<LLVMTypeRef> {
        let attribute = LLVMGetEnumAttributeAtIndex(v, parameter + 1, attribute_kind("byval"));
        (!attribute.is_null()).then(|| LLVMGetTypeAttributeValue(attribute))
    }
    /// Lets passes change a function that was compiled without optimisation.
    fn allow_passes(v: LLVMIsAFunction) -> () {
        LLVMRemoveEnumAttributeAtIndex(v, LLVMAttributeFunctionIndex, attribute_kind("optnone"))
    }
    fn blocks(v: LLVMIsAFunction) -> Vec<Value<'m>> {
        walk(LLVMGetFirstBasicBlock(v), |b| LLVMGetNextBasicBlock(b)).map(|b| block(b)).collect()
    }
    fn instructions(v: LLVMIsABasicBlock) -> Vec<Value<'m>> {
        let first = LLVMGetFirstInstruction(LLVMValueAsBasicBlock(v));
        walk(first, |i| LLVMGetNextInstruction(i)).map(|i| Value::from_raw(i)).collect()
    }
    fn successors(v: LLVMIsABasicBlock) -> Vec<Value<'m>> {
        let last = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(v));
        (0..LLVMGetNumSuccessors(last)).map(|i| block(LLVMGetSuccessor(last, i))).collect()
    }
    /// The value that a phi takes when it is reached from block `from`.
    fn incoming(v: LLVMIsAPHINode, from: Value<'m>) -> Option<Value<'m>> {
        let index = (0..LLVMCountIncoming(v)).find(|&i| block(LLVMGetIncomingBlock(v, i)) == from);
        index.map(|i| Value::from_raw(LLVMGetIncomingValue(v, i)))
    }
    /// The type that a global or `alloca` holds, or that a `getelementptr` indexes.
    fn held_type(v: LLVMIsAGlobalVariable | LLVMIsAAllocaInst | LLVMIsAGetElementPtrInst | LLVMIsAConstantExpr) -> LLVMTypeRef {
        if !LLVMIsAGlobalVariable(v).is_null() {
            LLVMGlobalGetValueType(v)
        } else if !LLVMIsAAllocaInst(v).is_null() {
            LLVMGetAllocatedType(v)
        } else {
            assert_eq!(opcode(Value::from_raw(v)), LLVMOpcode::LLVMGetElementPtr);
            LLVMGetGEPSourceElementType(v)
        }
    }
    fn is_read_only(v: LLVMIsAGlobalVariable) -> bool { LLVMIsGlobalConstant(v) != 0 }
    /// Whether a constant is all zeros, or may be taken as such.
    fn is_blank(v: LLVMIsAConstant) -> bool { LLVMIsNull(v) != 0 || LLVMIsUndef(v) != 0 }
    /// The members of a constant structure, array or vector.
    fn elements(v: LLVMIsAConstant) -> Vec<Value<'m>> {
        let all = (0..).map(|i| LLVMGetAggregateElement(v, i));
        all.take_while(|e| !e.is_null()).map(|e| Value::from_raw(e)).collect()
    }
    /// A floating-point constant as an integer of the same width.
    fn float_as_integer(v: LLVMIsAConstantFP, bits: u32) -> Value<'m> {
        Value::from_raw(LLVMConstBitCast(v, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(v)), bits)))
    }
    fn assembly(v: LLVMIsAInlineAsm) -> String {
        let mut length = 0;
        let start = LLVMGetInlineAsmAsmString(v, &mut length);
        if length == 0 { String::new() } else { String::from_utf8_lossy(slice::from_raw_parts(start.cast(), length)).into() }
    }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: LLVM only reads the name.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// # Safety
/// `raw` stays live for as long as the result is used.
unsafe fn block<'m>(raw: LLVMBasicBlockRef) -> Value<'m> {
    // SAFETY: the caller keeps the block alive.
    unsafe { Value::from_raw(LLVMBasicBlockAsValue(raw)) }
}
