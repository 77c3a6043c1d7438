//! Says on a terminal what a slow step is doing.

use std::{
    fmt::Display,
    io::{self, IsTerminal},
};

/// Whether anyone is watching.
pub fn is_shown() -> bool {
    io::stderr().is_terminal()
}

/// Prints a line that is aligned with cargo's.
pub fn say(verb: &str, object: impl Display) {
    if is_shown() {
        eprintln!("{verb:>12} {object}");
    }
}
