//! Reads what a function in PTX does to memory, in terms of its arguments.
//!
//! The instructions are taken in the order of the text. That is enough for the few short functions
//! that are asked about, since GCC gives nearly every value a register of its own.

use anyhow::{Context, Result};
use std::{collections::HashMap, ops::Range};

/// What a register holds.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Value {
    Argument(usize),
    Constant(i64),
    /// The calling thread's record, in the array that `nvptx_thrs` points to.
    Thread,
    Loaded(Box<Value>),
    /// The constant is never 0, and the value is never such a sum.
    Sum(Box<Value>, i64),
    Or(Box<Value>, i64),
    Unknown,
}

impl Value {
    pub fn plus(&self, constant: i64) -> Self {
        let (base, offset) = self.split();
        match offset.wrapping_add(constant) {
            0 => base.clone(),
            offset => Self::Sum(base.clone().into(), offset),
        }
    }

    pub fn loaded(&self) -> Self {
        Self::Loaded(self.clone().into())
    }

    /// A base, and a constant that is added to it.
    pub fn split(&self) -> (&Self, i64) {
        match self {
            Self::Sum(base, offset) => (base, *offset),
            _ => (self, 0),
        }
    }
}

/// An access to a 32-bit word at an address, or an argument of a call.
#[derive(Debug, Eq, PartialEq)]
pub enum Effect {
    Load(Value),
    Store(Value, Value),
    AtomicSwap(Value, Value),
    AtomicAdd(Value, Value),
    Pass(Value),
}

/// Where `module` defines the function `name`.
pub fn definition(module: &str, name: &str) -> Result<Range<usize>> {
    let start = module.find(&format!("FUNCTION DEF: {name}\n"));
    let start = start.with_context(|| format!("it does not define {name}"))?;
    let length = module[start..].find("// BEGIN");
    Ok(start..length.map_or(module.len(), |length| start + length))
}

/// The effects of the function `name` of `module`.
pub fn effects(module: &str, name: &str) -> Result<Vec<Effect>> {
    let mut reader = Reader::default();
    let lines = module[definition(module, name)?].lines();
    for line in lines.filter_map(|line| line.trim().strip_suffix(';')) {
        // A predicate may come first, as `@%r1` or `@ ! %r1`.
        let mut words = (line.split([' ', '\t', ',']))
            .filter(|word| !word.is_empty())
            .skip_while(|word| word.starts_with(['@', '!', '%']));
        if let Some(opcode) = words.next() {
            reader.step(opcode, &words.collect::<Vec<_>>());
        }
    }
    Ok(reader.effects)
}

#[derive(Default)]
struct Reader<'a> {
    registers: HashMap<&'a str, Value>,
    effects: Vec<Effect>,
}

impl<'a> Reader<'a> {
    /// The value of a constant or a register, or the address in `[register+offset]`.
    fn value(&self, operand: &str) -> Value {
        let operand = operand.trim_matches(['[', ']']);
        let (base, offset) = operand.split_once('+').unwrap_or((operand, "0"));
        match (base.parse(), self.registers.get(base), offset.parse()) {
            (Ok(constant), ..) => Value::Constant(constant),
            (_, Some(base), Ok(offset)) => base.plus(offset),
            _ => Value::Unknown,
        }
    }

    fn step(&mut self, opcode: &str, operands: &[&'a str]) {
        let values: Vec<_> = operands.iter().map(|text| self.value(text)).collect();
        self.effects.extend(match (opcode, values.as_slice()) {
            ("ld.u32", [_, at]) => Some(Effect::Load(at.clone())),
            ("st.u32", [at, new]) => Some(Effect::Store(at.clone(), new.clone())),
            ("atom.exch.b32", [_, at, new]) => Some(Effect::AtomicSwap(at.clone(), new.clone())),
            ("atom.add.u32", [_, at, step]) => Some(Effect::AtomicAdd(at.clone(), step.clone())),
            ("st.param.u64", [_, argument]) => Some(Effect::Pass(argument.clone())),
            _ => None,
        });
        let Some(&register) = operands.first().filter(|text| text.starts_with('%')) else {
            return;
        };
        let result = match (opcode, &values[1..]) {
            ("ld.param.u32" | "ld.param.u64", [_]) => (operands[1].strip_prefix("[%in_ar"))
                .and_then(|rest| rest.strip_suffix(']')?.parse().ok())
                .map_or(Value::Unknown, Value::Argument),
            ("ld.shared.u64", [_]) if operands[1] == "[nvptx_thrs]" => Value::Thread,
            ("ld.u32" | "ld.u64", [at]) => at.loaded(),
            ("mov.u32" | "mov.u64", [value]) => value.clone(),
            ("add.u32" | "add.u64", [value, Value::Constant(constant)]) => value.plus(*constant),
            ("add.u64", [Value::Thread, _]) => Value::Thread,
            ("or.b32", [value, Value::Constant(bits)]) => Value::Or(value.clone().into(), *bits),
            _ => Value::Unknown,
        };
        self.registers.insert(register, result);
    }
}

/// The widths of a function's results and of its parameters, in bits.
pub type Signature = [Vec<u32>; 2];

/// The functions that `module` exports or imports, as `linkage` is `.visible` or `.extern`.
pub fn signatures<'a>(module: &'a str, linkage: &str) -> HashMap<&'a str, Signature> {
    let widths = |list: &str| {
        let types = list.split(".param .").skip(1);
        let width = |text: &str| text.get(1..3)?.parse().ok();
        types.map(|text| width(text).unwrap_or(0)).collect()
    };
    let signature = |text: &'a str| {
        let text = text.split([';', '{']).next()?.trim_start();
        let results = text.strip_prefix('(').and_then(|text| text.split_once(')'));
        let (results, rest) = results.unwrap_or(("", text));
        let (name, parameters) = rest.split_once('(').unwrap_or((rest, ""));
        Some((name.trim(), [widths(results), widths(parameters)]))
    };
    let start = format!("{linkage} .func ");
    module.split(&start).skip(1).filter_map(signature).collect()
}
