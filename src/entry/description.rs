//! Builds the JSON that describes an entry point, at compile time.
//!
//! An attribute cannot evaluate `team_size = SOME_CONSTANT`, so it leaves a run of NULs for each
//! number and has it filled in here.

/// The width of a run: the digits of `u32::MAX`.
const WIDTH: usize = 10;

/// Fills `template` with the largest of `team_sizes`, then with each dimension of `extents`.
pub const fn describe<const N: usize>(
    template: &str,
    team_sizes: &[[u32; 3]],
    extents: &[[u32; 3]],
) -> [u8; N] {
    let mut text = *template.as_bytes().first_chunk().unwrap();
    let mut cursor = fill_next(&mut text, 0, most_threads(team_sizes));
    let mut numbers = extents.as_flattened();
    while let [number, rest @ ..] = numbers {
        assert!(*number > 0, "a grid needs at least one team");
        cursor = fill_next(&mut text, cursor, *number);
        numbers = rest;
    }
    text
}

const fn most_threads(mut team_sizes: &[[u32; 3]]) -> u32 {
    let mut most = 0;
    while let [[x, y, z], rest @ ..] = team_sizes {
        let threads = x.saturating_mul(*y).saturating_mul(*z);
        assert!(matches!(threads, 1..=1024), "a team has 1 to 1024 threads");
        if threads > most {
            most = threads;
        }
        team_sizes = rest;
    }
    most
}

/// Writes `number`, padded with spaces, over the first run from `start`. Gives the run's end.
const fn fill_next(text: &mut [u8], mut start: usize, mut number: u32) -> usize {
    while text[start] != 0 {
        start += 1;
    }
    let mut place = start + WIDTH;
    while place > start {
        place -= 1;
        text[place] = match number {
            0 => b' ',
            _ => b'0' + (number % 10) as u8,
        };
        number /= 10;
    }
    start + WIDTH
}
