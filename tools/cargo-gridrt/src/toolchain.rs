//! Which Rust toolchain builds a package.

use std::{env, path::Path, process::Command};

#[derive(Clone, Copy)]
pub enum Toolchain {
    /// That of the cargo that started this tool, for the user's packages.
    Callers,
    /// The one that built this tool, for gridrt's packages. The user's default may be any other.
    Tools,
}

impl Toolchain {
    pub fn cargo(self) -> Command {
        match self {
            Self::Callers => Command::new(env::var_os("CARGO").unwrap_or("cargo".into())),
            Self::Tools => {
                let programs = Path::new(env!("GRIDRT_TOOLCHAIN_LIBRARIES")).with_file_name("bin");
                let mut cargo = Command::new(programs.join("cargo"));
                cargo.env("RUSTC", programs.join("rustc"));
                cargo
            }
        }
    }
}
