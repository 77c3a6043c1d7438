//! Functions, globals, instructions and constants.

use crate::{take_message, walk};
use llvm_sys::{
    LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMLinkage, LLVMOpcode, LLVMVisibility,
    core::*, prelude::*,
};
use std::ffi::CStr;
use std::{fmt, marker::PhantomData, ptr::null_mut, slice};

/// A live value of a borrowed module.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct Value<'m> {
    raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

type Query = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl<'m> Value<'m> {
    /// Wraps a handle.
    ///
    /// # Safety
    /// `raw` stays live for as long as the result is used.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        Self {
            raw,
            module: PhantomData,
        }
    }

    /// The handle for `llvm-sys`.
    pub fn raw(self) -> LLVMValueRef {
        self.raw
    }

    fn related(self, raw: LLVMValueRef) -> Self {
        Self { raw, ..self }
    }

    /// Whether it is of the class that `cast`, an `LLVMIsA…` function, tests for.
    pub fn is(self, cast: Query) -> bool {
        // SAFETY: the casts accept any live value.
        !unsafe { cast(self.raw) }.is_null()
    }

    pub(crate) fn as_a(self, cast: Query) -> LLVMValueRef {
        assert!(self.is(cast), "wrong class of value: {self}");
        self.raw
    }

    /// Its name, which may be empty.
    pub fn name(self) -> String {
        let mut len = 0;
        // SAFETY: the name has the length that the call returns.
        unsafe {
            let start = LLVMGetValueName2(self.raw, &mut len);
            if len == 0 {
                return String::new();
            }
            String::from_utf8_lossy(slice::from_raw_parts(start.cast(), len)).into_owned()
        }
    }

    /// Renames it. LLVM adds a suffix to a name that is taken.
    pub fn set_name(self, name: &str) {
        // SAFETY: LLVM copies the name.
        unsafe { LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()) }
    }

    /// The values that have it as an operand, once for each use.
    pub fn users(self) -> Vec<Self> {
        // SAFETY: the use list does not change during the walk.
        unsafe {
            let uses = walk(LLVMGetFirstUse(self.raw), |u| LLVMGetNextUse(u));
            uses.map(|u| self.related(LLVMGetUser(u))).collect()
        }
    }

    /// The operands of an instruction or constant. A call's last operand is its callee.
    pub fn operands(self) -> Vec<Self> {
        let user = self.as_a(LLVMIsAUser);
        // SAFETY: the indices are in range.
        unsafe {
            (0..LLVMGetNumOperands(user))
                .map(|i| self.related(LLVMGetOperand(user, i as u32)))
                .collect()
        }
    }

    /// The instructions of a function.
    pub fn instructions(self) -> Vec<Self> {
        let function = self.as_a(LLVMIsAFunction);
        // SAFETY: the function does not change during the walk.
        unsafe {
            walk(LLVMGetFirstBasicBlock(function), |b| {
                LLVMGetNextBasicBlock(b)
            })
            .flat_map(|b| walk(LLVMGetFirstInstruction(b), |i| LLVMGetNextInstruction(i)))
            .map(|i| self.related(i))
            .collect()
        }
    }

    /// What a call calls, which may be a pointer or assembly. Nothing for any other value.
    pub fn callee(self) -> Option<Self> {
        // SAFETY: the class is checked.
        (self.is(LLVMIsACallInst)).then(|| self.related(unsafe { LLVMGetCalledValue(self.raw) }))
    }

    /// The instruction after this one in its block.
    pub(crate) fn next(self) -> Option<Self> {
        self.neighbour(LLVMGetNextInstruction)
    }

    /// The instruction before this one in its block.
    pub fn previous(self) -> Option<Self> {
        self.neighbour(LLVMGetPreviousInstruction)
    }

    fn neighbour(self, step: Query) -> Option<Self> {
        // SAFETY: the class is checked.
        let found = unsafe { step(self.as_a(LLVMIsAInstruction)) };
        (!found.is_null()).then(|| self.related(found))
    }

    /// The ordering of a fence or of an atomic write. For an exchange it is that of success.
    pub fn write_ordering(self) -> Option<LLVMAtomicOrdering> {
        // SAFETY: each class is checked before its accessor is used.
        unsafe {
            if !self.is(LLVMIsAInstruction)
                || LLVMIsAtomic(self.raw) == 0
                || self.is(LLVMIsALoadInst)
            {
                None
            } else if self.is(LLVMIsAAtomicCmpXchgInst) {
                Some(LLVMGetCmpXchgSuccessOrdering(self.raw))
            } else {
                Some(LLVMGetOrdering(self.raw))
            }
        }
    }

    /// Replaces what [`Self::write_ordering`] gives.
    pub fn set_write_ordering(self, order: LLVMAtomicOrdering) {
        // SAFETY: the class is checked.
        unsafe {
            if self.is(LLVMIsAAtomicCmpXchgInst) {
                LLVMSetCmpXchgSuccessOrdering(self.raw, order);
            } else {
                LLVMSetOrdering(self.as_atomic_write(), order);
            }
        }
    }

    /// The scope of a fence or of an atomic write.
    pub fn scope(self) -> u32 {
        // SAFETY: the class is checked.
        unsafe { LLVMGetAtomicSyncScopeID(self.as_atomic_write()) }
    }

    fn as_atomic_write(self) -> LLVMValueRef {
        assert!(self.write_ordering().is_some(), "no atomic write: {self}");
        self.raw
    }

    /// The value of an integer constant.
    pub fn as_integer(self) -> Option<u64> {
        // SAFETY: the class is checked.
        self.is(LLVMIsAConstantInt)
            .then(|| unsafe { LLVMConstIntGetZExtValue(self.raw) })
    }

    /// The bytes of a global, or of a cast of one, that is initialised with a string.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        // SAFETY: each class is checked before its accessor is used.
        unsafe {
            let is_cast = self.is(LLVMIsAConstantExpr)
                && LLVMGetConstOpcode(self.raw) == LLVMOpcode::LLVMAddrSpaceCast;
            let is_defined = self.is(LLVMIsAGlobalVariable) && !self.is_declaration();
            if is_cast || is_defined || self.is(LLVMIsAConstantStruct) {
                return self.operands().first()?.as_bytes();
            }
            (self.is(LLVMIsAConstantDataArray) && LLVMIsConstantString(self.raw) != 0).then(|| {
                let mut len = 0;
                let start = LLVMGetAsString(self.raw, &mut len);
                slice::from_raw_parts(start.cast(), len).to_vec()
            })
        }
    }

    /// Whether a function or global is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        // SAFETY: the class is checked.
        unsafe { LLVMIsDeclaration(self.as_a(LLVMIsAGlobalValue)) != 0 }
    }

    /// The section of a function or global, which may be empty.
    pub fn section(self) -> String {
        // SAFETY: the class is checked, and the module owns the string.
        unsafe {
            let name = LLVMGetSection(self.as_a(LLVMIsAGlobalObject));
            if name.is_null() {
                String::new()
            } else {
                CStr::from_ptr(name).to_string_lossy().into_owned()
            }
        }
    }

    /// The linkage of a function or global.
    pub fn linkage(self) -> LLVMLinkage {
        // SAFETY: the class is checked.
        unsafe { LLVMGetLinkage(self.as_a(LLVMIsAGlobalValue)) }
    }

    /// The visibility of a function or global.
    pub fn visibility(self) -> LLVMVisibility {
        // SAFETY: the class is checked.
        unsafe { LLVMGetVisibility(self.as_a(LLVMIsAGlobalValue)) }
    }

    /// Sets who can see a function or global.
    pub fn set_linkage(self, linkage: LLVMLinkage, visibility: LLVMVisibility) {
        let global = self.as_a(LLVMIsAGlobalValue);
        // SAFETY: the class is checked.
        unsafe {
            LLVMSetLinkage(global, linkage);
            LLVMSetVisibility(global, visibility);
        }
    }

    /// Gives a function or call one of LLVM's own attributes, such as `convergent`.
    pub fn add_flag(self, name: &str) {
        // SAFETY: the kind is one that takes no value.
        self.add(unsafe { LLVMCreateEnumAttribute(self.context(), flag_kind(name), 0) });
    }

    /// Gives a function or call a `"key"="value"` attribute.
    pub fn add_attribute(self, key: &str, value: &str) {
        // SAFETY: LLVM copies both strings.
        self.add(unsafe {
            LLVMCreateStringAttribute(
                self.context(),
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            )
        });
    }

    /// The value of a function's `"key"="value"` attribute.
    pub fn attribute(self, key: &str) -> Option<String> {
        let (function, mut length) = (self.as_a(LLVMIsAFunction), 0);
        // SAFETY: the class is checked, and the context keeps the text while it is copied.
        unsafe {
            let index = LLVMAttributeFunctionIndex;
            let found = LLVMGetStringAttributeAtIndex(
                function,
                index,
                key.as_ptr().cast(),
                key.len() as u32,
            );
            let text =
                (!found.is_null()).then(|| LLVMGetStringAttributeValue(found, &mut length))?;
            (length > 0).then(|| {
                String::from_utf8_lossy(slice::from_raw_parts(text.cast(), length as usize)).into()
            })
        }
    }

    /// Takes a `"key"="value"` attribute from a function.
    pub fn remove_attribute(self, key: &str) {
        let function = self.as_a(LLVMIsAFunction);
        // SAFETY: the class is checked.
        unsafe {
            LLVMRemoveStringAttributeAtIndex(
                function,
                LLVMAttributeFunctionIndex,
                key.as_ptr().cast(),
                key.len() as u32,
            )
        }
    }

    /// Takes one of LLVM's own attributes from a function or call.
    pub fn remove_flag(self, name: &str) {
        let (index, kind) = (LLVMAttributeFunctionIndex, flag_kind(name));
        // SAFETY: the class is checked.
        unsafe {
            if self.is(LLVMIsAFunction) {
                LLVMRemoveEnumAttributeAtIndex(self.raw, index, kind);
            } else {
                LLVMRemoveCallSiteEnumAttribute(self.as_a(LLVMIsACallInst), index, kind);
            }
        }
    }

    /// Whether a function has one of LLVM's own attributes.
    pub fn has_flag(self, name: &str) -> bool {
        let function = self.as_a(LLVMIsAFunction);
        // SAFETY: the class is checked.
        !unsafe {
            LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, flag_kind(name))
        }
        .is_null()
    }

    /// Gives an instruction metadata that has no operands, such as `nonnull`, or takes it away.
    pub fn set_mark(self, name: &str, is_set: bool) {
        let (instruction, context) = (self.as_a(LLVMIsAInstruction), self.context());
        // SAFETY: the class is checked, LLVM copies the name, and null removes metadata.
        unsafe {
            let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            let empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, null_mut(), 0));
            LLVMSetMetadata(instruction, kind, if is_set { empty } else { null_mut() });
        }
    }

    fn add(self, attribute: LLVMAttributeRef) {
        // SAFETY: the class is checked, and the attribute is of this context.
        unsafe {
            if self.is(LLVMIsAFunction) {
                LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute);
            } else {
                LLVMAddCallSiteAttribute(
                    self.as_a(LLVMIsACallInst),
                    LLVMAttributeFunctionIndex,
                    attribute,
                );
            }
        }
    }

    fn context(self) -> LLVMContextRef {
        // SAFETY: every value has a type.
        unsafe { LLVMGetTypeContext(LLVMTypeOf(self.raw)) }
    }
}

fn flag_kind(name: &str) -> u32 {
    // SAFETY: LLVM only reads the name.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
    kind
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the printer returns a string that the caller owns.
        f.write_str(&unsafe { take_message(LLVMPrintValueToString(self.raw)) })
    }
}
