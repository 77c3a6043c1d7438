//! OpenMP's state and rules, as clang and flang 22 expect them.

/// Declares variables in team-shared memory, as functions that return a [`variable::Variable`], or
/// a [`variable::PerThread`] for a type in brackets.
macro_rules! team_state {
    ($($(#[$doc:meta])* $vis:vis $name:ident: $ty:tt;)*) => {$(
        team_state!(@one $(#[$doc])* $vis $name: $ty);
    )*};
    (@one $(#[$doc:meta])* $vis:vis $name:ident: [$ty:ty]) => {
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name() -> $crate::openmp::variable::PerThread<$ty> {
            let all = $crate::shared!([$ty; $crate::mapping::MAX_TEAM_SIZE as usize], $name);
            $crate::openmp::variable::PerThread(all.cast())
        }
    };
    (@one $(#[$doc:meta])* $vis:vis $name:ident: $ty:ty) => {
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name() -> $crate::openmp::variable::Variable<$ty> {
            $crate::openmp::variable::Variable($crate::shared!($ty, $name))
        }
    };
}

pub mod affinity;
pub mod allocator;
pub mod bytes;
pub mod cancel;
mod composite;
pub mod copyprivate;
pub mod dispatch;
pub mod doacross;
pub mod environment;
pub mod escaping;
pub mod host;
pub mod kernel;
pub mod locks;
pub mod messages;
pub mod outlined;
pub mod parallel;
pub mod partition;
pub mod reduction;
pub mod region;
pub mod settings;
pub mod tasks;
mod variable;
pub mod whole_loops;
pub mod workers;
