//! Finds the runtime's orderings and barriers in its source, and in the simulator's log.

use anyhow::Result;
use gridrt_conformance::checkout;
use regex::Regex;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
    path::{Path, PathBuf},
};

const BARRIER: &str = "Barrier";
/// Each effect as the log names it, and the code that asks for it.
const EFFECTS: [(&str, &str); 3] = [
    (
        "Acquire",
        r#"(^|\(|, )(Ordering::)?(Acquire|AcqRel|SeqCst)(\)|,$)|\(c"acquire""#,
    ),
    (
        "Release",
        r#"(^|\(|, )(Ordering::)?(Release|AcqRel|SeqCst)(\)|,$)|\(c"release""#,
    ),
    (
        BARRIER,
        r"\.(sync|wait|arrive)\(\)|\bbarrier\(\)($|[^.])|\bwait\(members\)|\.vote\(|\b(meet|prepare_together)\(|arch::(\w*barrier\([^)]|aligned_barrier|arrive|sync_lanes)",
    ),
];
/// Comments, and the names of functions that are being defined.
const NO_CALL: &str = r"//.*|\bfn \w+";
/// Its `wait` is for the host.
const WITHOUT_BARRIERS: &str = "src/openmp/host.rs";
/// Its fences stand for the orderings of its callers.
const ATOMICS: &str = "src/sync/atomic.rs";
/// Starts a comment such as `// UNTESTED(Acquire, Release): why`.
pub const EXCUSE: &str = "// UNTESTED(";

/// One effect of one line of the runtime.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct Site {
    pub file: String,
    line: usize,
    effect: &'static str,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {}", self.file, self.line, self.effect)
    }
}

/// For each site that a test runs, the lines of `GRIDRT_WEAKEN` that leave it out.
pub type Coverage = BTreeMap<Site, BTreeSet<String>>;

/// All sites, each with whether a comment says why no test can see it.
pub struct Sites(pub BTreeMap<Site, bool>);

/// The files in and below a folder.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => found.extend(files(&path)?),
            path => found.push(path),
        }
    }
    Ok(found)
}

impl Sites {
    pub fn find() -> Result<Self> {
        let (mut sites, no_call) = (BTreeMap::new(), Regex::new(NO_CALL)?);
        let paths = files(&checkout().join("src"))?;
        for (effect, pattern) in EFFECTS {
            let pattern = Regex::new(pattern)?;
            for path in &paths {
                let file = path.strip_prefix(checkout())?.display().to_string();
                if (&*file, effect) == (WITHOUT_BARRIERS, BARRIER) {
                    continue;
                }
                let text = fs::read_to_string(path)?;
                let lines: Vec<_> = text.lines().map(str::trim).collect();
                for (line, code) in (1..).zip(&lines) {
                    if pattern.is_match(&no_call.replace_all(code, "")) {
                        let file = file.clone();
                        let is_excused = excuses(&lines[..line - 1], effect);
                        sites.insert(Site { file, line, effect }, is_excused);
                    }
                }
            }
        }
        Ok(Self(sites))
    }

    /// Reads what `GRIDRT_SYNC_LOG` has gathered.
    ///
    /// A barrier owns all that happens inside its call. An ordering belongs to the innermost site.
    pub fn coverage(&self, log: &str) -> Coverage {
        let mut coverage = Coverage::new();
        for entry in log.lines() {
            let mut words = entry.split(' ');
            let logged = words.next().unwrap_or_default();
            let (mut prefix, mut is_owned) = (format!("{logged} "), logged == BARRIER);
            for source in words {
                prefix += &format!("{source} ");
                if let Some(site) = self.at(source, BARRIER) {
                    let texts = coverage.entry(site).or_default();
                    texts.insert(format!(" {source} "));
                }
                if let Some(site) = self.at(source, logged).filter(|_| !is_owned) {
                    is_owned = site.file != ATOMICS;
                    coverage.entry(site).or_default().insert(prefix.clone());
                }
            }
        }
        coverage
    }

    /// The site with this effect at a `file:line`.
    fn at(&self, source: &str, effect: &str) -> Option<Site> {
        let (file, line) = source.rsplit_once(':')?;
        let (effect, _) = EFFECTS.into_iter().find(|(name, _)| *name == effect)?;
        let (file, line) = (file.to_owned(), line.parse().ok()?);
        Some(Site { file, line, effect }).filter(|site| self.0.contains_key(site))
    }
}

/// Whether the comment that ends these lines has an excuse for the effect.
fn excuses(lines: &[&str], effect: &str) -> bool {
    let comment = lines.iter().rev().take_while(|line| line.starts_with("//"));
    let mut excuses = comment.filter_map(|line| line.strip_prefix(EXCUSE)?.split_once("): "));
    excuses.any(|(effects, _)| effects.contains(effect))
}
