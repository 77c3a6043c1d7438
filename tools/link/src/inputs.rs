//! Reads rustc's objects and rlibs into one module.

use anyhow::{Context as _, Result};
use gridrt_llvm::{Context, Module};
use std::path::{Path, PathBuf};
use std::{fs, io::Read};

pub fn read<'c>(context: &'c Context, inputs: &[PathBuf]) -> Result<Module<'c>> {
    let mut modules = Vec::new();
    for path in inputs {
        let parsed = objects(path).and_then(|objects| {
            objects
                .iter()
                .map(|object| context.parse(object))
                .collect::<Result<Vec<_>>>()
        });
        modules.extend(parsed.with_context(|| format!("cannot link {}", path.display()))?);
    }
    // Each link walks all of its destination, so one growing destination would be quadratic.
    while modules.len() > 1 {
        let mut rest = modules.split_off(modules.len().div_ceil(2));
        for module in &mut modules {
            if let Some(other) = rest.pop() {
                module.absorb(other)?;
            }
        }
    }
    modules.pop().context("nothing to link")
}

fn objects(path: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = fs::read(path)?;
    if path.extension().is_none_or(|extension| extension != "rlib") {
        return Ok(vec![bytes]);
    }
    let mut archive = ar::Archive::new(bytes.as_slice());
    let mut objects = Vec::new();
    while let Some(member) = archive.next_entry() {
        let mut member = member?;
        if member.header().identifier().ends_with(b".o") {
            let mut object = vec![0; member.header().size().try_into()?];
            member
                .read_exact(&mut object)
                .context("the archive is cut short")?;
            objects.push(object);
        }
    }
    Ok(objects)
}
