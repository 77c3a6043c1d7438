//! The shared libraries that packed OpenMP programs need.

use super::archive::{self, Member};
use crate::{files, process};
use anyhow::{Context, Result, ensure};
use gridrt_launch::layout;
use std::{
    collections::BTreeMap,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// What every machine has, and what the GPU's driver must share with the program.
const SYSTEM: &[&str] = &[
    "libc",
    "libm",
    "libdl",
    "librt",
    "libpthread",
    "libgcc_s",
    "libstdc++",
    "libcuda",
];

const PREFIX: &str = "libraries-";
const KEPT_PARTS: usize = 3;

/// The first part of an archive, with the libraries of `programs`, if they need any.
pub fn compressed(programs: &[Member]) -> Result<Option<PathBuf>> {
    let mut libraries = BTreeMap::new();
    for Member { source, .. } in programs {
        let listing = process::output(Command::new("ldd").arg("--").arg(source))
            .with_context(|| format!("{} is not a program", source.display()))?;
        libraries.extend(parse_ldd(&String::from_utf8_lossy(&listing))?);
    }
    if libraries.is_empty() {
        return Ok(None);
    }
    let mut hasher = DefaultHasher::new();
    for (name, path) in &libraries {
        (name, path, files::modified(path)?).hash(&mut hasher);
    }
    let cache = files::cache()?;
    let part = cache.join(format!("{PREFIX}{:016x}.tar.xz", hasher.finish()));
    files::keep(&[&part], (), || {
        eprintln!("compressing clang's host libraries, which takes a minute or two the first time");
        let members: Vec<_> = (libraries.into_iter())
            .map(|(name, path)| Member::new(Path::new(layout::LIBRARIES).join(name), path))
            .collect();
        files::create(&part, |file| archive::append_open(file, &members))?;
        prune(&cache)
    })?;
    Ok(Some(part))
}

/// Removes all but the newest parts, since each upgrade of a library leaves one behind.
fn prune(cache: &Path) -> Result<()> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(cache)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        if name.as_bytes().starts_with(PREFIX.as_bytes()) && name.as_bytes().ends_with(b".xz") {
            parts.push((files::modified(&path)?, path));
        }
    }
    parts.sort();
    (parts.iter().rev().skip(KEPT_PARTS)).try_for_each(|(_, part)| files::discard(part))
}

/// clang's host library also opens `libomp` under this name, and aborts if that is another copy.
pub fn openmp_alias() -> Member {
    Member::link(
        Path::new(layout::LIBRARIES).join("libomp.so"),
        "libomp.so.5".into(),
    )
}

/// The name and path of each library that the system does not supply.
fn parse_ldd(listing: &str) -> Result<Vec<(String, PathBuf)>> {
    let mut libraries = Vec::new();
    for (name, place) in listing.lines().filter_map(|l| l.trim().split_once(" => ")) {
        if SYSTEM.contains(&name.split_once(".so").map_or(name, |(stem, _)| stem)) {
            continue;
        }
        ensure!(
            place != "not found",
            "a program needs {name}, which is not on the library path"
        );
        let path = place.rsplit_once(" (").map_or(place, |(path, _)| path);
        libraries.push((name.to_owned(), path.into()));
    }
    Ok(libraries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, UNIX_EPOCH};

    #[test]
    fn only_old_parts_are_pruned() {
        let cache = tempfile::tempdir().unwrap();
        let names = [
            "other",
            "libraries-d",
            "libraries-c",
            "libraries-b",
            "libraries-a",
        ];
        let paths = names.map(|name| cache.path().join(name).with_extension("tar.xz"));
        for (path, seconds) in paths.iter().zip(0..) {
            let time = UNIX_EPOCH + Duration::from_secs(seconds);
            let make = || Ok(fs::File::create(path)?.set_modified(time)?);
            files::keep(&[path], (), make).unwrap();
        }
        prune(cache.path()).unwrap();
        assert_eq!(
            paths.map(|path| path.exists()),
            [true, false, true, true, true]
        );
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 8, "each has a stamp");
    }

    #[test]
    fn only_libraries_beyond_the_system_are_packed() {
        let listing = "\tlinux-vdso.so.1 (0x1)\n\tlibm.so.6 => /lib/libm.so.6 (0x2)\n\
                       \tlibmd.so.0 => /opt/a (b)/libmd.so.0 (0x3)\n\t/lib64/ld-linux.so.2 (0x4)\n";
        let expected = [("libmd.so.0".into(), "/opt/a (b)/libmd.so.0".into())];
        assert_eq!(parse_ldd(listing).unwrap(), expected);
    }

    #[test]
    fn a_missing_library_is_named() {
        let error = parse_ldd("\tlibomp.so.5 => not found\n").unwrap_err();
        assert!(error.to_string().contains("needs libomp.so.5"));
    }
}
