//! Atomic updates that the lanes of a warp combine first.

use super::scalar::{Integer, Scalar, Update};
use super::{Atomic, Ordering, scope::OnDevice};
use crate::mapping::lane_id;
use crate::warp::{Group, LaneMask};

/// An [`Atomic`] that one lane updates for all that are here with the same one. Each gets what it
/// would if they went in turn.
///
/// These are no collectives: any lanes may call them, each with its own atomic.
pub struct Aggregated<'a, T, S>(pub(super) &'a Atomic<T, S>);

macro_rules! updates {
    ($($name:ident $update:ident;)*) => {$(
        #[doc = concat!("As [`Atomic::", stringify!($name), "`].")]
        #[inline(always)]
        pub fn $name(self, value: T, order: Ordering) -> T {
            let atomic = self.0;
            self.update(value, Update::$update, order, |total| atomic.$name(total, order))
        }
    )*};
}

impl<T: Scalar, S: OnDevice> Aggregated<'_, T, S> {
    updates! {
        fetch_add Add;
        fetch_min Min;
        fetch_max Max;
    }

    /// As [`Atomic::fetch_sub`].
    #[inline(always)]
    pub fn fetch_sub(self, value: T, order: Ordering) -> T {
        self.fetch_add(value.negated(), order)
    }

    #[inline(always)]
    fn update(self, value: T, update: Update, order: Ordering, apply: impl FnOnce(T) -> T) -> T {
        // Equal addresses on the stack are different atomics.
        if crate::arch::is_on_stack(self.0.as_ptr().cast()) {
            return apply(value);
        }
        // Lanes that pass another ordering make their own update.
        let is_ordered = order != Ordering::Relaxed;
        let mut lanes = Group::here().unchecked().partition(is_ordered);
        if is_ordered {
            lanes = lanes.partition_by(order as u32);
        }
        let op = move |left: T, right| left.updated(update, right);
        let peers = lanes.match_any(self.0.as_ptr().addr());
        let mut total = lanes.scan_among(peers, value, op);
        let before = lanes.fetch_last(total, peers & LaneMask::below(lane_id()));
        // The syncs extend the ordering of one lane's update to the others.
        if is_ordered {
            lanes.sync();
        }
        if peers.last() == Some(lane_id()) {
            total = apply(total);
        }
        if is_ordered {
            lanes.sync();
        }
        let old = lanes.fetch_last(total, peers).unwrap_or(total);
        before.map_or(old, |before| op(old, before))
    }
}

impl<T: Integer, S: OnDevice> Aggregated<'_, T, S> {
    updates! {
        fetch_and And;
        fetch_or Or;
        fetch_xor Xor;
    }
}
