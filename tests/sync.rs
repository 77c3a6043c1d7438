//! Scoped atomics, fences and the mutex.
#![no_std]
#![no_main]

mod common;

use common::random;
use core::{cell::UnsafeCell, hint::black_box};
use gridrt::sync::{Atomic, Integer, Mutex, Ordering::*, fence, scope};
use gridrt::{Team, arch, device_test, mapping, shared};

gridrt::device_tests!();

/// `minus_one` is the smallest value of a signed type here, and the largest of an unsigned one.
fn check_operations<T: Integer + Ord + From<u8>>(atomic: &Atomic<T, scope::Device>, minus_one: T) {
    let n = T::from;
    atomic.store(n(5), SeqCst);
    assert!(atomic.fetch_add(n(7), Relaxed) == n(5));
    assert!(atomic.fetch_sub(n(2), Acquire) == n(12));
    assert!(atomic.fetch_and(n(6), Release) == n(10));
    assert!(atomic.fetch_or(n(9), AcqRel) == n(2));
    assert!(atomic.fetch_xor(n(3), SeqCst) == n(11));
    assert!(atomic.compare_exchange(n(1), n(4), AcqRel) == Err(n(8)));
    assert!(atomic.compare_exchange(n(8), n(4), Release) == Ok(n(8)));
    assert!(atomic.fetch_min(minus_one, Relaxed) == n(4));
    assert!(atomic.swap(n(4), Relaxed) == minus_one.min(n(4)));
    assert!(atomic.fetch_max(minus_one, Relaxed) == n(4));
    assert!(atomic.load(Acquire) == minus_one.max(n(4)));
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

macro_rules! check_floats {
    ($atomic:expr, $ty:ty) => {
        let atomic: &Atomic<$ty, scope::Device> = $atomic;
        atomic.store(1.5, Release);
        assert!(atomic.fetch_add(0.25, Relaxed) == 1.5);
        assert!(atomic.fetch_sub(2.0, AcqRel) == 1.75);
        assert!(atomic.fetch_min(-3.0, Relaxed) == -0.25);
        assert!(atomic.fetch_max(<$ty>::NAN, Relaxed) == -3.0);
        assert!(atomic.fetch_max(0.0, Relaxed) == -3.0);
        assert!(atomic.compare_exchange(-0.0, 1.0, Relaxed) == Err(0.0));
        assert!(atomic.swap(<$ty>::NAN, SeqCst) == 0.0);
        assert!(atomic.compare_exchange(<$ty>::NAN, 7.0, Relaxed).is_ok());
        assert!(atomic.load(Acquire) == 7.0);
    };
}

#[device_test]
fn each_operation_of_floats() {
    static SINGLE: Atomic<f32, scope::Device> = Atomic::new(0.0);
    static DOUBLE: Atomic<f64, scope::Device> = Atomic::new(0.0);
    check_floats!(&SINGLE, f32);
    check_floats!(&DOUBLE, f64);
}

/// All lanes have their stacks at the same address.
#[device_test(team_size = 33)]
fn on_the_stack_atomics_and_mutexes_are_a_threads_own() {
    check_operations(&Atomic::new(0), -1i32);
    check_operations(black_box(&Atomic::new(0)), u64::MAX);
    let (float, mutex) = (Atomic::new(0.0), Mutex::new(2));
    check_floats!(black_box(&float), f32);
    assert!(black_box(&float).aggregated().fetch_add(1.0, Relaxed) == 7.0);
    assert!(float.load(Relaxed) == 8.0);
    black_box(&mutex).with(|value| *value += 3);
    assert!(mutex.with(|value| *value) == 5);
}

/// Whether this thread is the last of the grid to get here. It then sees what all have done.
fn is_last_to_finish() -> bool {
    static FINISHED: Atomic<usize, scope::Device> = Atomic::new(0);
    FINISHED.aggregated().fetch_add(1, AcqRel) + 1 == mapping::global_size()
}

#[device_test(team_size = 40, teams = 20)]
fn an_atomic_of_team_scope_that_teams_share_loses_nothing() {
    static COUNT: Atomic<usize, scope::Team> = Atomic::new(0);
    let mut seen = COUNT.load(Relaxed);
    while let Err(found) = COUNT.compare_exchange(seen, seen + 1, Relaxed) {
        seen = found;
    }
    COUNT.fetch_add(2, Relaxed);
    if is_last_to_finish() {
        assert_eq!(COUNT.load(Relaxed), 3 * mapping::global_size());
    }
}

/// The ranges that threads reserve in each of some bins tile it, and other updates leave what they
/// would one by one.
#[device_test(team_size = [1, 33, 200], teams = 2)]
fn aggregated_updates_go_in_turn() {
    const BINS: usize = 5;
    type Cell<T> = Atomic<T, scope::Device>;
    static ENDS: [Cell<u32>; BINS] = [const { Atomic::new(0) }; _];
    static TAKEN: [[Cell<u32>; 1200]; BINS] = [const { [const { Atomic::new(0) }; _] }; _];
    static OTHERS: (Cell<f32>, Cell<i64>, Cell<u32>) =
        (Atomic::new(0.0), Atomic::new(0), Atomic::new(0));
    let takes_part = |rank: &u32| !random(0, *rank).is_multiple_of(4);
    let bin = |rank| random(1, rank) as usize % BINS;
    let (len, signed) = (
        |rank| random(2, rank) % 4,
        |rank| i64::from(random(3, rank) as i32),
    );

    let rank = mapping::global_rank() as u32;
    if takes_part(&rank) {
        let start = ENDS[bin(rank)].aggregated().fetch_add(len(rank), Relaxed);
        for place in start..start + len(rank) {
            assert_eq!(TAKEN[bin(rank)][place as usize].swap(1, Relaxed), 0);
        }
        OTHERS.0.aggregated().fetch_sub(0.5, Relaxed);
        OTHERS.1.aggregated().fetch_min(signed(rank), Relaxed);
        OTHERS.2.aggregated().fetch_xor(random(4, rank), Relaxed);
    }
    if is_last_to_finish() {
        let ranks = || (0..mapping::global_size() as u32).filter(takes_part);
        for (index, end) in ENDS.iter().enumerate() {
            let expected = ranks()
                .filter(|&rank| bin(rank) == index)
                .map(len)
                .sum::<u32>();
            assert_eq!(end.load(Relaxed), expected);
            assert!(
                TAKEN[index][..expected as usize]
                    .iter()
                    .all(|cell| cell.load(Relaxed) == 1)
            );
        }
        assert!(OTHERS.0.load(Relaxed) == -0.5 * ranks().count() as f32);
        assert_eq!(
            OTHERS.1.load(Relaxed),
            ranks().map(signed).fold(0, i64::min)
        );
        assert_eq!(
            OTHERS.2.load(Relaxed),
            ranks().fold(0, |all, rank| all ^ random(4, rank))
        );
    }
}

/// Lanes of one warp want the same mutexes and others, and hold two at once.
#[device_test(team_size = [1, 33, 70], teams = 2)]
fn mutexes_keep_transfers_whole() {
    static ACCOUNTS: [Mutex<[i32; 2]>; 4] = [const { Mutex::new([0; 2]) }; _];
    let rank = mapping::global_rank() as u32;
    let from = random(0, rank) as usize % 3;
    let to = from + 1 + random(1, rank) as usize % (3 - from);
    let amount = ACCOUNTS[from].with(|[balance, transfers]| {
        let amount = rank as i32;
        ACCOUNTS[to].with(|[other, _]| *other += amount);
        (*balance, *transfers) = (*balance - amount, *transfers + 1);
        amount
    });
    assert_eq!(amount, rank as i32);
    if is_last_to_finish() {
        let total = |field: usize| {
            ACCOUNTS
                .iter()
                .map(|one| one.with(|own| own[field]))
                .sum::<i32>()
        };
        assert!([total(0), total(1)] == [0, mapping::global_size() as i32]);
    }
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
    let order = [Release, SeqCst][mapping::team_rank() as usize % 2];
    relay(wait, |turn| _ = turn.fetch_add(1, order));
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

#[device_test(team_size = 64)]
fn aggregated_updates_may_differ_in_their_ordering() {
    static COUNT: Atomic<u32, scope::Device> = Atomic::new(0);
    let order = [Relaxed, Release, Acquire][mapping::global_rank() % 3];
    COUNT.aggregated().fetch_add(1, order);
    assert!(!is_last_to_finish() || COUNT.load(Relaxed) == 64);
}

/// On AMD the lane's wave must not go on to wait for it.
#[device_test(team_size = 64)]
#[should_panic(expected = "index out of bounds")]
fn a_panic_in_a_loop_is_reported_before_others_wait_for_the_thread() {
    static DONE: Atomic<u32, scope::Device> = Atomic::new(0);
    let (table, mut sum) = (black_box(&[1u32; 63][..]), 0u32);
    for step in 0..black_box(2) {
        sum = sum.wrapping_add(table[mapping::global_rank().wrapping_mul(step)]);
    }
    DONE.fetch_add(sum, Relaxed);
    while DONE.load(Relaxed) != 128 {
        arch::pause();
    }
}

/// `arrive` counts a thread in, and gives the number of others that have come.
fn check_last_sees_all(arrive: impl FnOnce() -> usize) {
    static mut MARKS: [u8; 66] = [0; _];
    let marks = &raw mut MARKS;
    // SAFETY: each thread writes its own mark, and the last to arrive reads them all.
    unsafe {
        (*marks)[mapping::global_rank()] = 1;
        assert!(arrive() < 65 || marks.read() == [1; 66]);
    }
}

/// `Arc` counts with them.
#[device_test(team_size = 33, teams = 2)]
fn the_updates_of_core_keep_their_ordering() {
    static ARRIVED: core::sync::atomic::AtomicUsize = core::sync::atomic::AtomicUsize::new(0);
    check_last_sees_all(|| ARRIVED.fetch_add(1, AcqRel));
}

#[device_test(team_size = 22, teams = 3)]
fn an_aggregated_update_orders_every_lane() {
    static ARRIVED: Atomic<usize, scope::Device> = Atomic::new(0);
    check_last_sees_all(|| {
        ARRIVED.aggregated().fetch_add(1, Release);
        ARRIVED.aggregated().fetch_add(0, Acquire) - 1
    });
}
