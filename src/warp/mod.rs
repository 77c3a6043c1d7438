//! Operations among the lanes of a warp, over any subset of them.

mod contract;
mod fold;
mod group;
mod mask;
mod unrolled;
mod words;

pub(crate) use contract::fingerprint;
pub use group::Group;
pub use mask::LaneMask;
pub(crate) use unrolled::{MOST_ROUNDS, unrolled};
pub(crate) use words::map_words;
