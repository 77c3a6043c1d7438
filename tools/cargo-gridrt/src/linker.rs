//! The tool as rustc's linker. It writes portable bitcode, which is later compiled for one GPU.

use crate::{files, images};
use anyhow::{Context, Result};
use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// What rustc asks of a linker of the `llbc` flavour.
#[derive(Debug, PartialEq)]
pub struct Invocation {
    inputs: Vec<PathBuf>,
    output: PathBuf,
}

impl Invocation {
    /// Reads a command line or response file that has the mark of `gpu/flags.toml`.
    pub fn recognise(arguments: &[OsString]) -> Result<Option<Self>> {
        let response_file = match arguments {
            [only] => only.as_bytes().strip_prefix(b"@"),
            _ => None,
        };
        let arguments = match response_file {
            Some(path) => unescape(&files::read(OsStr::from_bytes(path).as_ref())?),
            None => arguments.to_vec(),
        };
        let is_link = arguments.iter().any(|argument| argument == "--gridrt-link");
        is_link.then(|| Self::parse(&arguments)).transpose()
    }

    fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut inputs, mut output) = (Vec::new(), None);
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.as_bytes() {
                b"-o" => output = arguments.next().map(PathBuf::from),
                b"-L" | b"--export-symbol" | b"--target" | b"--target-cpu"
                | b"--target-feature" => drop(arguments.next()),
                [b'-', ..] => {}
                _ => inputs.push(PathBuf::from(argument)),
            }
        }
        let output = output.context("rustc named no output")?;
        Ok(Self { inputs, output })
    }

    pub fn link(&self) -> Result<()> {
        let first = self.inputs.iter().find(|input| is_object(input));
        let first = first.context("rustc named no object")?;
        let vendor = images::vendor_of(first)?;
        files::write(&self.output, &gridrt_link::link(vendor, &self.inputs)?)
    }
}

fn is_object(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "o")
}

/// A response file has an argument on each line, with a backslash before a space or a backslash.
fn unescape(file: &[u8]) -> Vec<OsString> {
    let line = |line: &[u8]| {
        let (mut bytes, mut plain) = (line.iter().copied(), Vec::new());
        while let Some(byte) = bytes.next() {
            plain.extend(if byte == b'\\' {
                bytes.next()
            } else {
                Some(byte)
            });
        }
        OsStr::from_bytes(&plain).to_owned()
    };
    let lines = file.split(|&byte| byte == b'\n');
    lines.filter(|text| !text.is_empty()).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_file_keeps_spaces_and_backslashes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text =
            "--export-symbol\nf\n--gridrt-link\nmy\\ é/a.o\n-L\nlibs\nb\\\\c.rlib\n-O3\n-o\nout\n";
        std::fs::write(&file, text).unwrap();
        let argument = format!("@{}", file.path().display());
        let expected = Invocation {
            inputs: vec!["my é/a.o".into(), "b\\c.rlib".into()],
            output: "out".into(),
        };
        let found = Invocation::recognise(&[argument.into()]).unwrap();
        assert_eq!(found, Some(expected));
    }
}
