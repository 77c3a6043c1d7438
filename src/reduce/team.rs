//! Reduction over a team: within warps, then across them in the first warp.

use super::Partial;
use crate::barrier::Members;
use crate::mapping::{MAX_WARPS, lane_of, lanes_among, warp_of, warp_size, warps_for};

/// Combines the values of the first `holders` members in thread 0, which then calls `finish`.
/// All members make this call, and see what `finish` wrote when it returns. With more than one warp,
/// a barrier also comes before `finish`.
#[inline(always)]
pub fn fold<P: Partial>(members: Members, holders: u32, partial: &mut P, finish: impl FnOnce(&P)) {
    if members.rank() < holders {
        partial.fold_lanes(lanes_among(holders, members.rank()));
    }
    if holders > warp_size() {
        let warps = warps_for(holders);
        partial.gather(members, warps);
        if members.rank() < warps {
            partial.fold_few_lanes(warps);
        }
    }
    if members.rank() == 0 {
        finish(partial);
    }
    members.wait();
}

/// Implements [`Partial::gather`] with `slots` places in shared memory, in as many rounds as it takes.
#[inline(always)]
pub fn gather_through<P>(
    members: Members,
    warps: u32,
    slots: u32,
    partial: &mut P,
    write: impl Fn(&P, u32),
    read: impl Fn(&mut P, u32),
) {
    let rank = members.rank();
    // Thread 0 already holds the first warp's value.
    let mut first = 1;
    loop {
        let slot = warp_of(rank).wrapping_sub(first);
        if lane_of(rank) == 0 && warp_of(rank) < warps && slot < slots {
            write(partial, slot);
        }
        members.wait();
        let slot = rank.wrapping_sub(first);
        if rank < warps && slot < slots {
            read(partial, slot);
        }
        first += slots;
        if first >= MAX_WARPS || first >= warps {
            return;
        }
        members.wait();
    }
}
