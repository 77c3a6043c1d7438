//! Finds data races by happens-before, with scopes.
//!
//! A release and an acquire synchronise only if each thread is within the other's scope. Where a
//! fence supplies the order, both the fence and the atomic access must be wide enough.

mod clock;
mod shadow;

pub use shadow::{Access, Shadow};

use crate::program::{Order, Scope};
use clock::{Clock, Joins};
use shadow::{CELL, Signal};

/// A thread of the grid.
#[derive(Clone, Copy, Default, Eq, PartialEq)]
#[repr(C, packed(2))]
pub struct ThreadId {
    pub team: u32,
    pub thread: u16,
}

impl ThreadId {
    fn number(self) -> u64 {
        (u64::from(self.team) << 10) | u64::from(self.thread)
    }

    /// The narrowest scope that holds both.
    #[inline]
    fn distance(self, other: Self, warp_size: u32) -> Scope {
        match u32::from(self.thread ^ other.thread) {
            _ if self.team != other.team => Scope::Device,
            0 => Scope::Thread,
            apart if apart < warp_size => Scope::Warp,
            _ => Scope::Team,
        }
    }
}

/// The scopes from a warp up to `widest`, each with its index in a [`History`].
fn scopes(widest: Scope) -> impl Iterator<Item = (usize, Scope)> {
    let all = [Scope::Warp, Scope::Team, Scope::Device].into_iter();
    all.take(widest as usize).enumerate()
}

/// What a thread knew at a release. Its own accesses before `time` are implied.
#[derive(Clone, Default)]
struct Release {
    known: Clock,
    time: u32,
}

/// One thread's place in the happens-before order.
#[derive(Default)]
pub struct History {
    id: ThreadId,
    known: Clock,
    last_access: u32,
    /// By scope, the last release fence.
    released: [Release; 3],
    /// By scope, what the next acquire fence will learn.
    observed: [Clock; 3],
}

impl History {
    pub fn new(id: ThreadId) -> Self {
        Self {
            id,
            ..Self::default()
        }
    }
}

/// What the threads at a barrier have brought to it.
#[derive(Default)]
pub struct Meeting {
    clock: Clock,
    /// How many threads have brought all their accesses.
    pub complete: u32,
}

/// The state that all threads of a launch share.
pub struct Detector {
    now: u32,
    /// The level of a clock's root.
    root: u32,
    warp_size: u32,
    /// The teams that are running.
    pub resident: Vec<u32>,
    joins: Joins,
}

impl Detector {
    pub fn new(teams: u32, warp_size: u32) -> Self {
        Self {
            now: 1,
            root: clock::TEAM + (u32::BITS - (teams - 1).leading_zeros()).div_ceil(5),
            warp_size,
            resident: Vec::new(),
            joins: Joins::default(),
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self
            .now
            .checked_add(1)
            .expect("under 2^32 releases in one launch");
        self.now
    }

    fn learn(&mut self, clock: &mut Clock, news: &Clock) {
        if !news.is_empty() && !clock.is(news) {
            *clock = clock.join(news, &mut self.joins);
        }
    }

    /// Records an access to `size` bytes, and returns an earlier one that it races with.
    #[inline]
    pub fn access(
        &self,
        shadow: &mut Shadow,
        history: &mut History,
        (address, size): (u64, u64),
        mut access: Access,
    ) -> Option<Access> {
        // An atomic write straight after a release fence is that release, so whoever acquires it
        // may reuse the word.
        let fence = history.released[0].time;
        let is_release =
            access.writes && access.scope > Scope::Thread && history.last_access < fence;
        access.thread = history.id;
        access.time = if is_release { fence - 1 } else { self.now };
        history.last_access = self.now;
        let is_known = |old: &Access| {
            history
                .known
                .covers(self.root, old.thread.number(), old.time)
        };
        let (mut start, end, mut race) = (address, address + size, None);
        while start < end {
            let length = (CELL - start % CELL).min(end - start);
            access.bytes = (u8::MAX >> (CELL - length)) << (start % CELL);
            race = race.or(shadow.record(start / CELL, access, self.warp_size, is_known));
            start += length;
        }
        race
    }

    pub fn fence(&mut self, history: &mut History, order: Order) {
        let time = self.tick();
        for (index, _) in scopes(order.scope).filter(|_| order.acquire) {
            let observed = std::mem::take(&mut history.observed[index]);
            self.learn(&mut history.known, &observed);
        }
        for (index, _) in scopes(order.scope).filter(|_| order.release) {
            let known = history.known.clone();
            history.released[index] = Release { known, time };
        }
    }

    /// Follows the reading half of an atomic access.
    pub fn observe(&mut self, shadow: &Shadow, history: &mut History, address: u64, order: Order) {
        for signal in shadow.signals.get(&address).into_iter().flatten() {
            let distance = signal.source.distance(history.id, self.warp_size);
            if distance <= signal.scope && signal.scope <= order.scope {
                let clock = match order.acquire {
                    true => &mut history.known,
                    false => &mut history.observed[signal.scope as usize - 1],
                };
                self.learn(clock, &signal.clock);
            }
        }
    }

    /// Follows the writing half of an atomic access. A store, unlike an update, `replaces` what
    /// earlier writes released.
    pub fn publish(
        &mut self,
        shadow: &mut Shadow,
        history: &History,
        address: u64,
        order: Order,
        replaces: bool,
    ) {
        if replaces {
            shadow.signals.remove(&address);
        }
        let own = order.release.then(|| Release {
            known: history.known.clone(),
            time: self.tick(),
        });
        let (source, mut news) = (history.id, Release::default());
        for (index, scope) in scopes(order.scope) {
            let release = own.as_ref().unwrap_or(&history.released[index]);
            if release.time == 0 {
                break;
            }
            if release.time != news.time {
                news = release.clone();
                news.known
                    .raise(self.root, source.number(), clock::THREAD, news.time);
            }
            let signals = shadow.signals.entry(address).or_default();
            let audience = |s: &&mut Signal| {
                s.scope == scope && s.source.distance(source, self.warp_size) <= scope
            };
            if let Some(signal) = signals.iter_mut().find(audience) {
                signal.clock = signal.clock.join(&news.known, &mut self.joins);
            } else {
                signals.retain(|s| {
                    s.scope == Scope::Device || self.resident.contains(&{ s.source.team })
                });
                signals.push(Signal {
                    source,
                    scope,
                    clock: news.known.clone(),
                });
            }
        }
    }

    /// Brings threads of one warp to a barrier. If it orders only `fenced` accesses, each brings
    /// what its last release fence of that scope covered.
    pub fn arrive<'h>(
        &mut self,
        meeting: &mut Meeting,
        histories: impl Iterator<Item = &'h History>,
        fenced: Option<Scope>,
    ) {
        let now = self.tick();
        let (mut last, mut complete, mut member) = (&Clock::default(), 0u64, 0);
        for history in histories {
            let release = fenced.map(|scope| &history.released[scope as usize - 1]);
            let (known, time) = release.map_or((&history.known, now), |r| (&r.known, r.time));
            if !known.is(last) {
                self.learn(&mut meeting.clock, known);
                last = known;
            }
            member = history.id.number();
            if history.last_access < time {
                complete |= 1 << (member % 64);
            } else {
                meeting.clock.raise(self.root, member, clock::THREAD, time);
            }
        }
        meeting.complete += complete.count_ones();
        for half in [0, 32] {
            let (first, lanes) = (member / 64 * 64 + half, (complete >> half) as u32);
            if lanes == u32::MAX {
                meeting.clock.raise(self.root, first, clock::GROUP, now);
                continue;
            }
            for lane in crate::run::lanes(lanes.into()) {
                meeting
                    .clock
                    .raise(self.root, first + lane as u64, clock::THREAD, now);
            }
        }
    }

    /// Notes that every thread of `team` has brought all its accesses, or has ended.
    pub fn complete_team(&mut self, meeting: &mut Meeting, team: u32) {
        let (first, now) = (ThreadId { team, thread: 0 }.number(), self.tick());
        meeting.clock.raise(self.root, first, clock::TEAM, now);
    }

    /// Lets a thread leave a barrier. If that is `fenced`, it learns at its next acquire fence.
    pub fn depart(&mut self, meeting: &Meeting, history: &mut History, fenced: Option<Scope>) {
        let clock = match fenced {
            Some(scope) => &mut history.observed[scope as usize - 1],
            None => &mut history.known,
        };
        self.learn(clock, &meeting.clock);
    }
}
