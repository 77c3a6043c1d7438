//! `cargo gridrt new`: a project with a kernel, a host program and a device test.

use crate::{
    files,
    sources::{Source, VERSION},
};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

const MANIFEST: &str = include_str!("../template/manifest.toml");
const FILES: [(&str, &str); 5] = [
    (".gitignore", "/target/\n"),
    (
        "rust-toolchain.toml",
        include_str!("../template/toolchain.toml"),
    ),
    ("src/lib.rs", include_str!("../template/lib.rs")),
    ("src/main.rs", include_str!("../template/main.rs")),
    ("tests/device.rs", include_str!("../template/device.rs")),
];
/// Stands for the project's name in those files.
const NAME: &str = "project_name";

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";
/// The names of what the project's own code refers to, and of cargo's folders beside a program.
const TAKEN: &str = "alloc build core deps device examples gridrt gridrt_host incremental std test";

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part names the package
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Take gridrt's crates from this repository [default: where this tool came from]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Take them from this checkout
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

impl New {
    pub fn run(self) -> Result<()> {
        let folder = self.folder.display();
        let name = self
            .folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let crate_name = name.replace('-', "_");
        ensure!(
            crate_name.starts_with(|first: char| first.is_ascii_alphabetic())
                && (crate_name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && !KEYWORDS.split(' ').any(|keyword| keyword == crate_name),
            "`{name}` cannot name a package: use ASCII letters, digits, `-` and `_`, \
             start with a letter, and avoid Rust's keywords"
        );
        ensure!(
            !TAKEN.split(' ').any(|taken| taken == crate_name),
            "`{name}` is a name that the project needs for something else: choose another"
        );
        ensure!(!self.folder.exists(), "{folder} exists already");
        let source = match (self.git, self.path) {
            (Some(url), _) => Source::Git { url, rev: None },
            (_, Some(path)) => Source::Checkout(checked(&path)?),
            (None, None) => Source::of_tool()?,
        };
        let (device, host) = (
            dependency(&source, "")?,
            dependency(&source, "/tools/host")?,
        );
        let manifest = MANIFEST.replace(NAME, &name);
        let lines = manifest.lines().map(|line| match line {
            "gridrt = {}" => format!("gridrt = {device}\n"),
            "gridrt-host = {}" => format!("gridrt-host = {host}\n"),
            _ => format!("{line}\n"),
        });
        let manifest: String = lines.collect();
        files::stage(&self.folder, |project| {
            files::write(&project.join("Cargo.toml"), manifest.as_bytes())?;
            FILES.into_iter().try_for_each(|(path, text)| {
                files::write(
                    &project.join(path),
                    text.replace(NAME, &crate_name).as_bytes(),
                )
            })
        })?;
        println!("created {folder}; in it, try `cargo run` and `cargo test`");
        Ok(())
    }
}

fn checked(checkout: &Path) -> Result<PathBuf> {
    let found = checkout.canonicalize().ok();
    (found.filter(|folder| folder.join("tools/host/Cargo.toml").exists()))
        .with_context(|| format!("{} is not a checkout of gridrt", checkout.display()))
}

/// The value of a dependency on the crate that a checkout has in `subfolder`.
fn dependency(source: &Source, subfolder: &str) -> Result<String> {
    // A JSON string is also a TOML string.
    let quoted = |text: &str| serde_json::Value::from(text);
    Ok(match source {
        Source::Registry => quoted(VERSION).to_string(),
        Source::Git { url, rev: None } => format!("{{ git = {} }}", quoted(url)),
        Source::Git {
            url,
            rev: Some(rev),
        } => {
            format!("{{ git = {}, rev = {} }}", quoted(url), quoted(rev))
        }
        Source::Checkout(folder) => {
            let folder = folder
                .to_str()
                .context("the checkout's path is not UTF-8")?;
            format!("{{ path = {} }}", quoted(&format!("{folder}{subfolder}")))
        }
    })
}
