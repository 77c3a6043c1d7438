//! Logs the orderings and barriers that run, and leaves out those that the options name.

use super::step::Step;
use super::warp::Strand;
use crate::program::Order;
use crate::{Options, Program};
use rustc_hash::FxHashMap;
use std::{fs::File, io::Write};

/// One way in which an instruction synchronises.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Effect {
    Acquire,
    Release,
    Barrier,
}

/// Whether each effect that has run is left out, by its strand's position.
pub type Verdicts = FxHashMap<(Effect, Vec<u32>), bool>;

impl Step<'_, '_> {
    /// Whether the current instruction has this effect after all.
    #[inline]
    pub fn keeps(&mut self, effect: Effect) -> bool {
        let (program, options) = (self.grid.program, self.grid.options);
        if options.weaken.is_empty() && options.sync_log.is_none() {
            return true;
        }
        let key = (effect, self.strand.position().collect());
        let verdict = self.grid.left_out.entry(key);
        !*verdict.or_insert_with(|| log_and_match(options, &entry(program, effect, &self.strand)))
    }

    /// What remains of the current instruction's order.
    #[inline]
    pub fn remaining(&mut self, order: Order) -> Order {
        Order {
            acquire: order.acquire && self.keeps(Effect::Acquire),
            release: order.release && self.keeps(Effect::Release),
            ..order
        }
    }
}

/// The effect and its source lines, innermost first, each followed by a space.
#[cold]
fn entry(program: &Program, effect: Effect, strand: &Strand) -> String {
    let lines = strand.position().rev().flat_map(|pc| program.sources(pc));
    let lines: String = lines.map(|line| line + " ").collect();
    format!("{effect:?} {lines}")
}

#[cold]
fn log_and_match(options: &Options, entry: &str) -> bool {
    if let Some(path) = &options.sync_log {
        let file = File::options().create(true).append(true).open(path);
        // One write, since several processes may share the file.
        let line = format!("{entry}\n");
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            eprintln!("warning: cannot write {}: {error}", path.display());
        }
    }
    options.weaken.iter().any(|text| entry.contains(text))
}
