//! Checked builds verify that all members of a group are at the same call.

use super::{Group, LaneMask};
use core::panic::Location;

/// A word that tells calls apart. The address would not do: a place can have several copies.
#[inline(always)]
pub fn fingerprint(call: &Location<'_>) -> u32 {
    (call.file().len() as u32) << 24 ^ call.line() << 8 ^ call.column()
}

impl Group {
    /// With debug assertions, panics unless all members are at the caller's call.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check(self) {
        if cfg!(debug_assertions) && self.is_checked {
            roll_call(self.mask);
        }
    }
}

/// Lanes that are at other collectives of the group take part too, so that nobody hangs.
///
/// Being cold, like a panic, it does not change how the driver compiles a program.
#[cold]
#[inline(never)]
#[track_caller]
fn roll_call(mask: LaneMask) {
    // SAFETY: this is the mask of the caller's group.
    let (group, call) = (unsafe { Group::new(mask) }, fingerprint(Location::caller()));
    assert!(
        group.ballot(true) == mask && group.all(group.broadcast(call) == call),
        "not every member of the group has reached this call"
    );
}
