//! What the compilers call. The `_: i32` after a location is a thread id, which nothing here needs.

mod loops;
mod memory;
mod reductions;
mod regions;
mod tasks;
