//! Reads the private layout of libgomp's team from its code, and checks what the barriers rely on.

use super::archive::Archive;
use super::ptx::{self, Effect, Effect::*, Value, Value::*};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;

/// The member that gridrt replaces.
pub const BARRIERS: &str = "bar.o";
pub const WORK_SHARES: &str = "work.o";
const TASKS: &str = "task.o";

// What src/gcc takes as fixed: offsets in a barrier, and a flag of its generation.
const GENERATION: i64 = 4;
const AWAITED: i64 = 8;
const CANCELLED: i64 = 4;

/// The offsets that src/gcc leaves to the link, by name.
pub fn read(archive: &Archive) -> Result<[(&'static str, u32); 5]> {
    let function = |member, name| {
        let effects = ptx::effects(archive.text(member)?, name)?;
        anyhow::Ok(Function { name, effects })
    };
    let explicit = function("barrier.o", "GOMP_barrier")?;
    let wait = function(BARRIERS, "gomp_team_barrier_wait_end")?;
    let cancel = function(BARRIERS, "gomp_team_barrier_cancel")?;
    let end_loop = function(WORK_SHARES, "gomp_work_share_end")?;
    let run_tasks = function(TASKS, "gomp_barrier_handle_tasks")?;
    let dequeue = function(TASKS, "gomp_task_run_pre")?;

    let passed = explicit.effects.iter().find_map(|effect| match effect {
        Pass(barrier) => Some(barrier.split()),
        _ => None,
    });
    let (team, barrier) = passed.context("GOMP_barrier passes no barrier")?;
    let is_threads_team = matches!(team, Loaded(at) if *at.split().0 == Thread);
    ensure!(is_threads_team, "the barrier is not a part of the team");

    let task_count = wait.field("task_count", team, |effect| match effect {
        Load(at) => Some(at),
        _ => None,
    })?;
    let work_share_cancelled = wait.field("work_share_cancelled", team, |effect| match effect {
        Store(at, Constant(0)) => Some(at),
        _ => None,
    })?;
    let task_queued_count =
        dequeue.field("task_queued_count", &Argument(2), |effect| match effect {
            Store(at, new) if *new == at.loaded().plus(-1) => Some(at),
            _ => None,
        })?;
    let task_lock = run_tasks.field("task_lock", team, |effect| match effect {
        AtomicSwap(at, Constant(1)) => Some(at),
        _ => None,
    })?;

    let first = Argument(0);
    let (generation, count) = (first.plus(barrier + GENERATION), team.plus(task_count));
    let cancelled = Or(generation.loaded().into(), CANCELLED);
    wait.expect(
        "re-arm the barrier",
        Store(first.plus(AWAITED), first.loaded()),
    )?;
    end_loop.expect(
        "count in",
        AtomicAdd(team.plus(barrier + AWAITED), Constant(-1)),
    )?;
    cancel.expect(
        "lock the tasks",
        AtomicSwap(first.plus(task_lock), Constant(1)),
    )?;
    cancel.expect("set its flag", Store(generation, cancelled))?;
    run_tasks.expect(
        "count a task out",
        Store(count.clone(), count.loaded().plus(-1)),
    )?;

    Ok([
        ("barrier", barrier.try_into()?),
        ("task_lock", task_lock.try_into()?),
        ("task_count", task_count.try_into()?),
        ("task_queued_count", task_queued_count.try_into()?),
        ("work_share_cancelled", work_share_cancelled.try_into()?),
    ])
}

/// Fails unless `object` has all that the stock barriers export, and calls libgomp as it expects.
pub fn check_interface(archive: &Archive, object: &str) -> Result<()> {
    let exports = |module| ptx::signatures(module, ".visible");
    for (needed, offered) in [
        (exports(archive.text(BARRIERS)?), exports(object)),
        (
            ptx::signatures(object, ".extern"),
            exports(archive.text(TASKS)?),
        ),
    ] {
        for (name, signature) in needed {
            ensure!(
                offered.get(name) == Some(&signature),
                "{name} is new, or has other parameters"
            );
        }
    }
    Ok(())
}

struct Function {
    name: &'static str,
    effects: Vec<Effect>,
}

impl Function {
    /// The offset of the one field of `record` among the addresses that `pick` gives.
    fn field(
        &self,
        field: &str,
        record: &Value,
        pick: fn(&Effect) -> Option<&Value>,
    ) -> Result<i64> {
        let addresses = self.effects.iter().filter_map(pick).map(Value::split);
        let mut offsets: BTreeSet<_> = addresses
            .filter_map(|(base, offset)| (base == record).then_some(offset))
            .collect();
        let only = offsets.pop_first().filter(|_| offsets.is_empty());
        only.with_context(|| format!("{} does not show where {field} is", self.name))
    }

    fn expect(&self, purpose: &str, effect: Effect) -> Result<()> {
        ensure!(
            self.effects.contains(&effect),
            "{} does not {purpose} in the known way",
            self.name
        );
        Ok(())
    }
}
