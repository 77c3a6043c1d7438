//! The programs to build, and their places in a pack.

use super::Peers;
use crate::{files, pack::Member, process};
use anyhow::{Result, ensure};
use gridrt_launch::{
    bench::{Options, is_ours},
    layout,
};
use rayon::prelude::*;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// What a program needs in a pack, beside itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    /// The shared libraries that `ldd` lists.
    Libraries,
    /// Those of the GCC that built it, which need not be the system's.
    Libgomp,
    /// The file that has its name and this extension.
    Kernels(&'static str),
}

/// The commands that write a program, in their order.
pub type Recipe = (Vec<Command>, Needs);

struct Build {
    name: PathBuf,
    is_ours: bool,
    commands: Vec<Command>,
    needs: Needs,
}

pub struct Plan<'a> {
    options: &'a Options,
    /// Laid out as a pack.
    pub folder: &'a Path,
    builds: Vec<Build>,
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a Options, folder: &'a Path) -> Self {
        Self {
            options,
            folder,
            builds: Vec::new(),
        }
    }

    /// Adds a contender's build of a program, if both are chosen. `recipe` gets the path to write.
    pub fn add(
        &mut self,
        contender: &str,
        program: &str,
        recipe: impl FnOnce(&Path) -> Result<Recipe>,
    ) -> Result<()> {
        if !self.options.has_program(program) || !self.options.has_contender(contender) {
            return Ok(());
        }
        let folder = Path::new(layout::CONTENDERS).join(contender);
        fs::create_dir_all(self.folder.join(&folder))?;
        let name = folder.join(program);
        let (commands, needs) = recipe(&self.folder.join(&name))?;
        self.builds.push(Build {
            name,
            is_ours: is_ours(contender),
            commands,
            needs,
        });
        Ok(())
    }

    /// Fills the folder. Gives the programs whose libraries are still to find, and all other files.
    pub fn build(self, peers: &Peers) -> Result<(Vec<Member>, Vec<Member>)> {
        ensure!(!self.builds.is_empty(), "no benchmark has such a name");
        let built = self.builds.into_par_iter().with_max_len(1).map(Build::run);
        let built: Vec<_> = built.filter_map(Result::transpose).collect::<Result<_>>()?;
        let (mut programs, mut others) = (Vec::new(), Vec::new());
        if built.iter().any(|build| build.needs == Needs::Libgomp) {
            for library in ["libgomp.so.1", "libgomp-plugin-nvptx.so.1"] {
                let name = Path::new(layout::LIBRARIES).join(library);
                let bytes = files::read(&peers.gcc_library(library)?)?;
                files::write(&self.folder.join(&name), &bytes)?;
                others.push(name);
            }
        }
        for Build { name, needs, .. } in built {
            match needs {
                Needs::Libraries => programs.push(name),
                Needs::Nothing | Needs::Libgomp => others.push(name),
                Needs::Kernels(extension) => others.extend([name.with_extension(extension), name]),
            }
        }
        let member = |name: &PathBuf| Member::new(name.clone(), self.folder.join(name));
        let members = |names: Vec<_>| names.iter().map(member).collect();
        Ok((members(programs), members(others)))
    }
}

impl Build {
    /// Gives itself back, unless it is a peer's and fails.
    fn run(mut self) -> Result<Option<Self>> {
        let name = self.name.display();
        eprintln!("building {name}");
        match self.commands.iter_mut().try_for_each(process::compile) {
            Err(error) if !self.is_ours => {
                eprintln!("{name} is left out: {error:#}");
                Ok(None)
            }
            outcome => outcome.map(|()| Some(self)),
        }
    }
}
