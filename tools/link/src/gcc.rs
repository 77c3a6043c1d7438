//! The barriers as an object for GCC's NVIDIA linker, which is PTX with its symbols in comments.

use crate::symbols;
use anyhow::{Result, ensure};
use gridrt_gpu::Gpu;
use gridrt_llvm::{Context, Module, Target};

/// A variable of the object, whose name shows that a program has gridrt's barriers.
pub const GCC_OBJECT_MARK: &str = "gridrt_gomp_barriers";

const EXPORT_PREFIX: &str = "gomp_";
const IMPORT: &str = "gomp_barrier_handle_tasks";

/// Compiles a portable module that has the `gcc` feature, for every supported NVIDIA GPU.
/// `offsets` names the fields of libgomp's team, and says where each lies.
pub fn gcc_object(portable: &[u8], offsets: &[(&str, u32)]) -> Result<String> {
    let context = Context::default();
    let target = Target::new("sm_70".parse::<Gpu>()?)?;
    let mut module = context.parse(portable)?;
    module.strip_debug_info();
    let constants: String = (offsets.iter())
        .map(|(field, offset)| format!("@gridrt_gomp_{field} = constant i32 {offset}\n"))
        .collect();
    module.absorb(context.parse(constants.as_bytes())?)?;
    for symbol in module.functions().into_iter().chain(module.globals()) {
        if symbols::is_exported(symbol) && !symbol.name().starts_with(EXPORT_PREFIX) {
            symbols::make_internal(symbol);
        }
    }
    module.run_passes("default<O3>", Some(&target))?;
    let table = symbol_table(&module)?;
    let code = String::from_utf8(target.emit(module)?)?;
    Ok(format!("{code}\n{table}.global .u8 {GCC_OBJECT_MARK};\n"))
}

/// The linker knows a symbol only by such a line, and without one quietly looks elsewhere.
fn symbol_table(module: &Module<'_>) -> Result<String> {
    let mut table = String::new();
    for symbol in module.functions().into_iter().chain(module.globals()) {
        let name = symbol.name();
        if symbols::is_exported(symbol) {
            table += &format!("// BEGIN GLOBAL FUNCTION DEF: {name}\n");
        } else if symbol.is_declaration() && !name.starts_with("llvm.") {
            ensure!(name == IMPORT, "nothing defines `{name}` for GCC");
            table += &format!("// BEGIN GLOBAL FUNCTION DECL: {name}\n");
        }
    }
    Ok(table)
}
