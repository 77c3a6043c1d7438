//! A breadth-first search in one launch. The grid meets after each level.
#![cfg_attr(gpu, no_std, no_main)]
#![forbid(unsafe_code)]

use gridrt::sync::{Atomic, Ordering::Relaxed, scope::Device};
use gridrt::{Grid, kernel};

const TEAM_SIZE: u32 = 256;
const UNREACHED: u32 = u32::MAX;

/// Vertex `v` has the `edges` from `starts[v]` up to `starts[v + 1]`. The queue gets each vertex as
/// it is reached, so a level is one run of it. It starts with the source alone.
#[kernel(team_size = TEAM_SIZE)]
fn search(
    mut grid: Grid<'_>,
    starts: &[u32],
    edges: &[u32],
    depths: &[Atomic<u32, Device>],
    queue: &[Atomic<u32, Device>],
    queued: &Atomic<u32, Device>,
) {
    let (mut level, mut depth) = (0..1, 1);
    while !level.is_empty() {
        for place in (level.start + grid.rank()..level.end).step_by(grid.size()) {
            let vertex = queue[place].load(Relaxed) as usize;
            for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
                if depths[next as usize].fetch_min(depth, Relaxed) == UNREACHED {
                    queue[queued.fetch_add(1, Relaxed) as usize].store(next, Relaxed);
                }
            }
        }
        grid.barrier();
        level = level.end..queued.load(Relaxed) as usize;
        depth += 1;
        // All threads must see the same level before any adds to the next.
        grid.barrier();
    }
}

#[cfg(not(gpu))]
fn main() -> gridrt_host::Result<()> {
    use gridrt_host::{Device, Shape};
    use std::collections::VecDeque;

    let device = Device::open()?;
    let vertices = if device.is_simulated() {
        2000
    } else {
        1_000_000
    };
    let mut random = fastrand::Rng::with_seed(1);
    let (mut starts, mut edges) = (vec![0], Vec::new());
    for _ in 0..vertices {
        edges.extend((0..random.u32(1..6)).map(|_| random.u32(..vertices as u32)));
        starts.push(edges.len() as u32);
    }
    let mut expected = vec![UNREACHED; vertices];
    expected[0] = 0;

    let mut depths = device.upload(&expected)?;
    let arguments = (
        &device.upload(&starts)?,
        &device.upload(&edges)?,
        &mut depths,
        &mut device.zeroed(vertices)?,
        &mut device.upload(&[1])?,
    );
    let teams = device.resident_teams(search, TEAM_SIZE, &arguments)?;
    device.launch(search, Shape::new(teams, TEAM_SIZE), arguments)?;

    let (mut queue, mut reached, mut deepest) = (VecDeque::from([0]), 0, 0);
    while let Some(vertex) = queue.pop_front() {
        (reached, deepest) = (reached + 1, expected[vertex]);
        for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
            if expected[next as usize] == UNREACHED {
                expected[next as usize] = deepest + 1;
                queue.push_back(next as usize);
            }
        }
    }
    assert!(depths.read()? == expected, "the depths differ");
    println!("{reached} of {vertices} vertices within {deepest} edges: the same as on the host");
    Ok(())
}
