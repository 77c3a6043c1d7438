//! Evaluates constants.

use crate::ir;
use crate::types::{Kind, ones};
use crate::unit::Unit;
use anyhow::{Context, Result, anyhow, bail};
use gridrt_llvm::Value;
use gridrt_llvm::sys::{LLVMOpcode::*, core::*};

impl<'m> Unit<'m> {
    /// The scalars of a constant.
    pub fn evaluate(&self, value: Value<'m>) -> Result<Vec<u64>> {
        let kind = self.layout.type_of(value);
        if let Some(symbol) = self.symbols.get(&value) {
            return Ok(vec![symbol.clone().map_err(|problem| anyhow!(problem))?]);
        }
        if ir::is_blank(value) {
            return Ok(vec![0; kind.scalars()?.len()]);
        }
        if value.is(LLVMIsAGlobalAlias) {
            return self.evaluate(value.operands()[0]);
        }
        if value.is(LLVMIsAConstantExpr) && kind.bits() <= 64 && kind.length() == 1 {
            return Ok(vec![self.expression(value)? & ones(kind.bits())]);
        }
        let unknown = || format!("the constant `{value}`");
        match kind.kind() {
            Kind::Int if kind.bits() <= 64 => Ok(vec![value.as_integer().with_context(unknown)?]),
            // The C API shows wide integers only as text.
            Kind::Int if kind.bits() <= 128 => {
                let digits = value
                    .to_string()
                    .split(' ')
                    .nth(1)
                    .and_then(|digits| digits.parse().ok());
                let number: i128 = digits.with_context(unknown)?;
                Ok(vec![
                    number as u64,
                    (number >> 64) as u64 & ones(kind.bits() - 64),
                ])
            }
            Kind::Float(_) => self.evaluate(ir::float_as_integer(value, kind.bits())),
            Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_)
                if !value.is(LLVMIsAConstantExpr) =>
            {
                let parts = ir::elements(value)
                    .into_iter()
                    .map(|element| self.evaluate(element));
                Ok(parts.collect::<Result<Vec<_>>>()?.concat())
            }
            _ => bail!(unknown()),
        }
    }

    fn expression(&self, value: Value<'m>) -> Result<u64> {
        let operands = value.operands();
        let operand = |i: usize| Ok::<_, anyhow::Error>(self.evaluate(operands[i])?[0]);
        Ok(match ir::opcode(value) {
            LLVMTrunc | LLVMBitCast | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => operand(0)?,
            LLVMAdd => operand(0)?.wrapping_add(operand(1)?),
            LLVMSub => operand(0)?.wrapping_sub(operand(1)?),
            LLVMXor => operand(0)? ^ operand(1)?,
            LLVMAddrSpaceCast => {
                let [from, to] =
                    [operands[0], value].map(|pointer| self.layout.type_of(pointer).space());
                from?.cast(to?, operand(0)?, self.narrow_null(), 0)
            }
            LLVMGetElementPtr => {
                let (offset, scaled) = self.layout.offsets(value)?;
                let mut address = operand(0)?.wrapping_add(offset);
                for (index, stride) in scaled {
                    address = address.wrapping_add(self.evaluate(index)?[0].wrapping_mul(stride));
                }
                address
            }
            _ => bail!("the constant `{value}`"),
        })
    }

    /// A constant as it lies in memory, less any zeros at the end.
    pub fn bytes(&self, value: Value<'m>) -> Result<Vec<u8>> {
        if ir::is_blank(value) {
            return Ok(Vec::new());
        }
        let kind = self.layout.type_of(value);
        let mut bytes = vec![0; kind.size() as usize];
        for (scalar, bits) in kind.scalars()?.into_iter().zip(self.evaluate(value)?) {
            let (offset, size) = scalar.bytes()?;
            bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        bytes.truncate(
            bytes
                .iter()
                .rposition(|&byte| byte != 0)
                .map_or(0, |last| last + 1),
        );
        Ok(bytes)
    }
}
