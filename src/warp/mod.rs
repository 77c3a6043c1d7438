//! Operations among the lanes of a warp, over any subset of them.

mod fold;
mod group;
mod mask;
mod words;

pub use group::Group;
pub use mask::LaneMask;
#[cfg(feature = "openmp")]
pub(crate) use words::map_words;
