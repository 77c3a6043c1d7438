//! A library of GCC's NVIDIA target, whose members are PTX text.

use anyhow::{Context, Result, ensure};
use std::io::Read;

/// The members' names and contents, in order.
pub struct Archive(Vec<(Vec<u8>, Vec<u8>)>);

impl Archive {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (mut archive, mut members) = (ar::Archive::new(bytes), Vec::new());
        while let Some(member) = archive.next_entry() {
            let (mut member, mut contents) = (member?, Vec::new());
            member.read_to_end(&mut contents)?;
            let header = member.header();
            ensure!(contents.len() as u64 == header.size(), "it is cut short");
            members.push((header.identifier().to_vec(), contents));
        }
        Ok(Self(members))
    }

    fn position(&self, name: &str) -> Result<usize> {
        let found = self.0.iter().position(|(own, _)| own == name.as_bytes());
        found.with_context(|| format!("it has no {name}"))
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        str::from_utf8(&self.0[self.position(name)?].1)
            .with_context(|| format!("{name} is not PTX"))
    }

    pub fn replace(&mut self, name: &str, text: &str) -> Result<()> {
        let position = self.position(name)?;
        self.0[position].1 = text.into();
        Ok(())
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let names = self.0.iter().map(|(name, _)| name.clone()).collect();
        let mut archive = ar::GnuBuilder::new(Vec::new(), names);
        for (name, contents) in &self.0 {
            let mut header = ar::Header::new(name.clone(), contents.len() as u64);
            header.set_mode(0o644);
            archive.append(&header, contents.as_slice())?;
        }
        Ok(archive.into_inner()?)
    }
}
