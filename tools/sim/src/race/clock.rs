//! Vector clocks that stay small for a grid of any size.

use rustc_hash::FxBuildHasher;
use std::{hash::BuildHasher, rc::Rc};

/// Levels of the tree: one thread, 32 neighbours, a team. Those above group teams.
pub const THREAD: u32 = 0;
pub const GROUP: u32 = 1;
pub const TEAM: u32 = 2;

/// For each thread, the time before which its accesses are known to have happened.
///
/// It is a 32-way tree over thread numbers whose copies share their nodes. All threads stamp
/// accesses from one counter, so a single `floor` can speak for a whole warp or team.
#[derive(Clone, Default)]
pub struct Clock {
    /// Holds for every thread under this node.
    floor: u32,
    /// The largest floor in or under this node.
    newest: u32,
    children: Option<Children>,
}

type Children = Rc<Vec<Clock>>;

fn branch(thread: u64, level: u32) -> usize {
    (thread >> (5 * (level - 1))) as usize % 32
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.newest == 0
    }

    /// Whether the two are copies of one clock.
    pub fn is(&self, other: &Self) -> bool {
        let address = |clock: &Self| clock.children.as_ref().map(Rc::as_ptr);
        self.floor == other.floor && address(self) == address(other)
    }

    /// Whether what `thread` did at `time` is known. This node is at `level`.
    #[inline]
    pub fn covers(&self, mut level: u32, thread: u64, time: u32) -> bool {
        let mut node = self;
        while time >= node.floor {
            let children = node.children.as_ref().filter(|_| time < node.newest);
            match children.and_then(|children| children.get(branch(thread, level))) {
                Some(child) => (node, level) = (child, level - 1),
                None => return false,
            }
        }
        true
    }

    /// Learns all that was done before `time` under the node at level `span` that holds `thread`.
    pub fn raise(&mut self, level: u32, thread: u64, span: u32, time: u32) {
        if time <= self.floor {
            return;
        }
        if level == span {
            self.floor = time;
            self.children.take_if(|_| time >= self.newest);
        } else {
            let children = Rc::make_mut(self.children.get_or_insert_default());
            let index = branch(thread, level);
            if children.len() <= index {
                children.resize(index + 1, Self::default());
            }
            children[index].raise(level - 1, thread, span, time);
        }
        self.newest = self.newest.max(time);
    }

    /// All that either knows. The result shares as many nodes with them as it can.
    pub fn join(&self, other: &Self, joins: &mut Joins) -> Self {
        if other.newest <= self.floor {
            return self.clone();
        }
        if self.newest <= other.floor {
            return other.clone();
        }
        let children = match (&self.children, &other.children) {
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => Some(joins.of(ours, theirs)),
            (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
        };
        Self {
            floor: self.floor.max(other.floor),
            newest: self.newest.max(other.newest),
            children,
        }
    }
}

/// Recent joins of nodes, each with its result. Threads that synchronise alike repeat them.
pub struct Joins(Vec<Option<[Children; 3]>>);

impl Default for Joins {
    fn default() -> Self {
        Self(vec![None; 2048])
    }
}

impl Joins {
    fn of(&mut self, a: &Children, b: &Children) -> Children {
        // With a fixed preference, equal nodes end up as one.
        let rank = |node: &Children| (node.len(), Rc::as_ptr(node));
        let (long, short) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        let slot = FxBuildHasher.hash_one([long, short].map(Rc::as_ptr)) as usize % self.0.len();
        if let Some([x, y, joined]) = &self.0[slot]
            && Rc::ptr_eq(x, long)
            && Rc::ptr_eq(y, short)
        {
            return joined.clone();
        }
        let mut joined = long.clone();
        for (index, (x, y)) in long.iter().zip(short.iter()).enumerate() {
            if !x.is(y) && y.newest > x.floor {
                let both = x.join(y, self);
                if !both.is(x) {
                    Rc::make_mut(&mut joined)[index] = both;
                }
            }
        }
        let is_short =
            joined.len() == short.len() && joined.iter().zip(short.iter()).all(|(x, y)| x.is(y));
        if is_short && !Rc::ptr_eq(&joined, long) {
            joined = short.clone();
        }
        self.0[slot] = Some([long.clone(), short.clone(), joined.clone()]);
        joined
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_vector_clock() {
        const ROOT: u32 = 3;
        const THREADS: usize = 3 * 1024;
        let mut random = fastrand::Rng::with_seed(1);
        let mut clocks = vec![(Clock::default(), vec![0; THREADS]); 6];
        let mut joins = Joins::default();
        for now in 1..400 {
            let (other, other_plain) = clocks[random.usize(..6)].clone();
            let (clock, plain) = &mut clocks[random.usize(..6)];
            if random.bool() {
                *clock = clock.join(&other, &mut joins);
                plain
                    .iter_mut()
                    .zip(other_plain)
                    .for_each(|(a, b)| *a = b.max(*a));
            } else {
                let (thread, span) = (random.usize(..THREADS), random.u32(THREAD..=TEAM));
                let (time, width) = (random.u32(1..=now), 32usize.pow(span));
                clock.raise(ROOT, thread as u64, span, time);
                let raised = &mut plain[thread / width * width..][..width];
                raised
                    .iter_mut()
                    .for_each(|known| *known = time.max(*known));
            }
            for (thread, &known) in plain.iter().enumerate() {
                assert!(!clock.covers(ROOT, thread as u64, known));
                assert!(known == 0 || clock.covers(ROOT, thread as u64, known - 1));
            }
        }
    }
}
