//! The function into which a compiler has moved a region's body.

use super::messages;
use super::region::thread;
use crate::arch::markers;
use core::{ffi::c_void, mem};

/// A captured variable: an address, or a value of up to 8 bytes.
pub type Argument = *mut c_void;
/// What workers call. It fetches the arguments itself.
pub type Wrapper = unsafe extern "C" fn(level: u16, thread: u32);

/// A region's body and what it captures.
#[derive(Clone, Copy)]
pub struct Outlined {
    /// Takes two pointers to thread numbers, and then `count` arguments.
    pub function: *const c_void,
    pub wrapper: Option<Wrapper>,
    pub arguments: *mut Argument,
    pub count: usize,
}

/// Expands to one call for each number of arguments. Each step loads one more argument, so the
/// code is small, and a constant count leaves a single call.
macro_rules! call_by_count {
    ($body:ident, $ids:ident, $count:ident, [$($loaded:ident)*], $steps:tt) => {
        if $body.count == $count {
            return call_by_count!(@call $body, $ids, [$($loaded)*]);
        }
        call_by_count!(@step $body, $ids, $count, [$($loaded)*], $steps);
    };
    // flang passes one argument, and unlike clang does not ask for its bodies to be inlined.
    (@call $body:ident, $ids:ident, [$only:ident]) => {
        markers::call_inlined($body.function, $ids.0, $ids.1, $only)
    };
    (@call $body:ident, $ids:ident, [$($loaded:ident)*]) => {{
        let function: unsafe extern "C" fn(*mut u32, *mut u32 $(, call_by_count!(@type $loaded))*) = mem::transmute($body.function);
        function($ids.0, $ids.1 $(, $loaded)*)
    }};
    (@step $body:ident, $ids:ident, $count:ident, $loaded:tt, []) => {};
    (@step $body:ident, $ids:ident, $count:ident, [$($loaded:ident)*], [$step:tt $($steps:tt)*]) => {
        let argument: Argument = *$body.arguments.add($count);
        $count += 1usize;
        call_by_count!($body, $ids, $count, [$($loaded)* argument], [$($steps)*]);
    };
    (@type $loaded:ident) => { Argument };
    (@double $body:ident, $ids:ident, $steps:tt, []) => {
        let mut count = 0usize;
        call_by_count!($body, $ids, count, [], $steps);
    };
    (@double $body:ident, $ids:ident, [$($steps:tt)*], [$once:tt $($times:tt)*]) => {
        call_by_count!(@double $body, $ids, [$($steps)* $($steps)*], [$($times)*])
    };
}

impl Outlined {
    /// Whether workers can run it. flang gives no wrapper, and leaves the captured variables on the
    /// main thread's stack.
    #[inline(always)]
    pub(super) fn can_be_shared(self) -> bool {
        self.wrapper.is_some()
    }

    /// Runs the body on this thread.
    ///
    /// # Safety
    /// The fields are as the compiler passed them.
    #[inline(always)]
    pub(super) unsafe fn call(self) {
        // The offset is 0, but folds only once this is inlined. Until then it hides the callee from
        // LLVM, which would make recursion of nested regions by calling all bodies from here.
        let function = self
            .function
            .wrapping_byte_add(self.count.saturating_sub(u32::MAX as usize));
        let body = Self { function, ..self };
        let (mut global, mut bound) = (thread(), 0);
        let ids: (*mut u32, *mut u32) = (&raw mut global, &raw mut bound);
        // SAFETY: the function has `count` parameters, and the array as many elements.
        unsafe {
            // 2⁸ steps.
            call_by_count!(@double body, ids, [_], [_ _ _ _ _ _ _ _]);
        }
        messages::stop(
            c"a parallel region uses more than 256 outer variables; put some in a struct",
        )
    }
}
