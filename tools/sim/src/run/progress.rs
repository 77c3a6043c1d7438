//! Tells a terminal what a long simulation is doing.

use rustc_demangle::demangle;
use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(10);

/// Prints a line if one is due. Launches share the clock, since many short ones also take long.
pub fn show(kernel: &str, ended: u32, teams: u32) {
    static LAST_LINE: Mutex<Option<Instant>> = Mutex::new(None);
    let mut last_line = LAST_LINE.lock().expect("no holder has panicked");
    let last_line = last_line.get_or_insert_with(Instant::now);
    if last_line.elapsed() < INTERVAL {
        return;
    }
    *last_line = Instant::now();
    if io::stderr().is_terminal() {
        let kernel = demangle(kernel);
        eprintln!("simulating `{kernel:#}`: {ended} of {teams} teams have ended");
    }
}
