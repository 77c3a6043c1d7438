//! The module as a whole: its variables, functions and constants.

use crate::function::Builder;
use crate::types::{Kind, Layout};
use crate::{ir, lines::Lines};
use anyhow::Result;
use gridrt_gpu::{Gpu, Vendor};
use gridrt_llvm::{Module, Value, sys::LLVMLinkage};
use gridrt_sim::program::address::{self, Space};
use gridrt_sim::program::{Program, Reg, Variable};
use std::collections::HashMap;

/// A module that is being decoded.
pub struct Unit<'m> {
    pub program: Program,
    pub layout: Layout<'m>,
    pub lines: Lines,
    /// The value of each pointer to a variable or function, or why it has none.
    pub symbols: HashMap<Value<'m>, Result<u64, String>>,
    constants: HashMap<u64, Reg>,
}

impl<'m> Unit<'m> {
    pub fn decode(module: &'m Module<'_>, gpu: Gpu) -> Result<Program> {
        let mut unit = Self {
            program: Program {
                gpu,
                code: Vec::new(),
                code_lines: Vec::new(),
                functions: Vec::new(),
                constants: vec![0],
                globals: Vec::new(),
                shared: Vec::new(),
                constructors: Vec::new(),
                lines: Vec::new(),
                files: Vec::new(),
            },
            layout: Layout::new(module),
            lines: Lines::default(),
            symbols: HashMap::new(),
            constants: HashMap::from([(0, Reg::ZERO)]),
        };
        let (mut functions, mut globals) = (module.functions(), module.globals());
        functions.retain(|function| !function.name().starts_with("llvm."));
        let lists: Vec<_> = globals
            .extract_if(.., |g| g.name().starts_with("llvm."))
            .collect();
        for (&function, index) in functions.iter().zip(0..) {
            let address = address::FUNCTIONS + index * address::FUNCTION_STRIDE;
            unit.symbols.insert(function, Ok(address));
        }
        let placed: Vec<_> = globals
            .into_iter()
            .filter(|&global| unit.place(global))
            .collect();
        let is_absent =
            |symbol: &Value<'_>| symbol.linkage() == LLVMLinkage::LLVMExternalWeakLinkage;
        unit.symbols
            .iter_mut()
            .filter(|(symbol, _)| is_absent(symbol))
            .for_each(|(_, at)| *at = Ok(0));
        for (index, global) in placed.into_iter().enumerate() {
            match unit.bytes(global.operands()[0]) {
                Ok(bytes) => unit.program.globals[index].initial = bytes,
                Err(problem) => drop(unit.symbols.insert(global, Err(problem.to_string()))),
            }
        }
        if let Some(list) = lists.iter().find(|list| list.name() == "llvm.global_ctors") {
            let mut entries: Vec<_> = ir::elements(list.operands()[0])
                .into_iter()
                .map(ir::elements)
                .collect();
            entries.sort_by_key(|entry| entry[0].as_integer());
            unit.program.constructors = entries.iter().map(|entry| entry[1].name()).collect();
        }
        for function in functions {
            Builder::decode(&mut unit, function);
        }
        let Lines { lines, files, .. } = unit.lines;
        Ok(Program {
            lines,
            files,
            ..unit.program
        })
    }

    /// Gives a variable its address, and says whether it is now one of the program's globals.
    fn place(&mut self, global: Value<'m>) -> bool {
        let pointer = self.layout.type_of(global);
        let is_shared = matches!(pointer.space(), Ok(Space::Shared));
        if global.is_declaration() {
            let dynamic = is_shared.then_some(address::DYNAMIC_SHARED - address::SHARED);
            let undefined = || format!("the undefined variable `{}`", global.name());
            self.symbols.insert(global, dynamic.ok_or_else(undefined));
            return false;
        }
        let (variables, start, origin) = match is_shared {
            true => (&mut self.program.shared, address::SHARED, address::SHARED),
            false => (&mut self.program.globals, address::GLOBAL, 0),
        };
        let (previous, size) = variables.last().map_or((start, 0), |v| (v.address, v.size));
        let address =
            address::after(previous, size).next_multiple_of(ir::alignment(global).max(1).into());
        variables.push(Variable {
            name: global.name(),
            address,
            size: self.layout.held_by(global).size(),
            initial: Vec::new(),
            read_only: ir::is_read_only(global) || matches!(pointer.kind(), Kind::Pointer(4)),
        });
        self.symbols.insert(global, Ok(address - origin));
        !is_shared
    }

    /// The operand that holds `value`.
    pub fn constant(&mut self, value: u64) -> Reg {
        *self.constants.entry(value).or_insert_with(|| {
            self.program.constants.push(value);
            Reg::constant(self.program.constants.len() as u32 - 1)
        })
    }

    pub fn is_amd(&self) -> bool {
        self.program.gpu.vendor() == Vendor::Amd
    }

    /// What a generic null pointer becomes in shared and private memory.
    pub fn narrow_null(&self) -> u64 {
        if self.is_amd() { u32::MAX.into() } else { 0 }
    }
}
