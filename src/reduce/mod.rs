//! Reductions and scans over a team and across teams. Their order of combination depends only on
//! the launch shape, so floating-point results repeat.

pub mod grid;
pub mod rake;
pub mod records;
pub mod slices;
pub mod value;
mod vector;
