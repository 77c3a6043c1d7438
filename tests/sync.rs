//! Scoped atomics and fences.
#![no_std]
#![no_main]

use core::{cell::UnsafeCell, fmt::Debug};
use gridrt::sync::{Atomic, Integer, Ordering::*, fence, scope};
use gridrt::{Team, arch, device_test, mapping, shared};

gridrt::device_tests!();

/// `minus_one` is the smallest value of a signed type here, and the largest of an unsigned one.
fn check_operations<T: Integer + Debug + Ord + From<u8>>(
    atomic: &Atomic<T, scope::Device>,
    minus_one: T,
) {
    let n = T::from;
    atomic.store(n(5), SeqCst);
    assert_eq!(atomic.fetch_add(n(7), Relaxed), n(5));
    assert_eq!(atomic.fetch_sub(n(2), Acquire), n(12));
    assert_eq!(atomic.fetch_and(n(6), Release), n(10));
    assert_eq!(atomic.fetch_or(n(9), AcqRel), n(2));
    assert_eq!(atomic.fetch_xor(n(3), SeqCst), n(11));
    assert_eq!(atomic.compare_exchange(n(1), n(4), AcqRel), Err(n(8)));
    assert_eq!(atomic.compare_exchange(n(8), n(4), Release), Ok(n(8)));
    assert_eq!(atomic.fetch_min(minus_one, Relaxed), n(4));
    assert_eq!(atomic.swap(n(4), Relaxed), minus_one.min(n(4)));
    assert_eq!(atomic.fetch_max(minus_one, Relaxed), n(4));
    assert_eq!(atomic.load(Acquire), minus_one.max(n(4)));
}

#[device_test]
fn each_operation_of_each_type() {
    static CELLS: (Atomic<u32, scope::Device>, Atomic<i32, scope::Device>) =
        (Atomic::new(0), Atomic::new(0));
    static WIDE: (Atomic<u64, scope::Device>, Atomic<i64, scope::Device>) =
        (Atomic::new(0), Atomic::new(0));
    check_operations(&CELLS.0, u32::MAX);
    check_operations(&CELLS.1, -1);
    check_operations(&WIDE.0, u64::MAX);
    check_operations(&WIDE.1, -1);
}

#[device_test(team_size = [1, 31, 33, 96, 1024], teams = 2)]
fn a_team_counts_in_shared_memory(mut team: Team<'_>) {
    // SAFETY: all access is atomic.
    let count = unsafe { Atomic::<u64, scope::Team>::from_ptr(shared!(u64)) };
    if team.rank() == 0 {
        count.store(0, Relaxed);
    }
    team.barrier();
    count.fetch_add(1 << 31, Relaxed);
    team.barrier();
    assert_eq!(count.load(Relaxed), u64::from(team.size()) << 31);
}

/// Plain memory that teams hand on to each other.
struct Baton(UnsafeCell<u32>);

// SAFETY: the tests order all access.
unsafe impl Sync for Baton {}

/// Each team waits for the one before it, and adds to what that one wrote.
fn relay(
    wait: impl Fn(&Atomic<u32, scope::Device>, u32),
    pass: impl Fn(&Atomic<u32, scope::Device>),
) {
    static TURN: Atomic<u32, scope::Device> = Atomic::new(0);
    static BATON: Baton = Baton(UnsafeCell::new(0));
    let team = mapping::team_rank();
    wait(&TURN, team);
    // SAFETY: it is this team's turn.
    unsafe {
        assert_eq!(*BATON.0.get(), 3 * team);
        *BATON.0.get() += 3;
    }
    pass(&TURN);
}

#[device_test(teams = 40)]
fn orderings_carry_writes_across_teams() {
    let wait = |turn: &Atomic<_, _>, team| {
        while turn.load(Acquire) != team {
            arch::pause();
        }
    };
    relay(wait, |turn| _ = turn.fetch_add(1, Release));
}

#[device_test(teams = 40)]
fn fences_carry_writes_across_teams() {
    let wait = |turn: &Atomic<_, _>, team| {
        while turn.load(Relaxed) != team {
            arch::pause();
        }
        fence::<scope::Device>(Acquire);
    };
    relay(wait, |turn| {
        fence::<scope::System>(SeqCst);
        turn.fetch_add(1, Relaxed);
    });
}
