//! Short loops that are always unrolled. LLVM's own choice depends on the size of the body, and an
//! array that a loop indexes goes from registers to the stack.

/// The most rounds that [`unrolled`] makes.
pub const MOST_ROUNDS: usize = 8;

/// Calls a closure with each number below the constant `$rounds`.
macro_rules! unrolled {
    ($rounds:expr, |$round:ident| $body:expr $(,)?) => {{
        const { assert!($rounds <= $crate::warp::MOST_ROUNDS) };
        #[allow(unused_mut)]
        let mut round = core::convert::identity(
            #[inline(always)]
            |$round: usize| $body,
        );
        $crate::warp::unrolled!(@each $rounds, round, 0 1 2 3 4 5 6 7)
    }};
    (@each $rounds:expr, $round:ident, $($index:literal)*) => {{$(
        if const { $index < $rounds } {
            $round($index);
        }
    )*}};
}
pub(crate) use unrolled;
