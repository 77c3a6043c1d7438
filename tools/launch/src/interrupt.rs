//! Leaves no temporary file and no child behind when a signal ends this process.

use signal_hook::{consts::*, iterator::Signals, low_level::emulate_default_handler};
use std::{
    env, fs, io, mem,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

/// The scratch folders that exist. It is `None` until something watches for signals.
type Folders = Option<Vec<PathBuf>>;

fn folders() -> MutexGuard<'static, Folders> {
    static FOLDERS: Mutex<Folders> = Mutex::new(None);
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder that is removed when it is dropped, and on an interrupt.
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes one among the system's temporary files.
    pub fn new() -> io::Result<Self> {
        Self::within(&env::temp_dir())
    }

    /// Makes one in `parent`.
    pub fn within(parent: &Path) -> io::Result<Self> {
        let mut folders = folders();
        if folders.is_none() {
            watch()?;
        }
        let folders = folders.get_or_insert_default();
        let path = tempfile::TempDir::with_prefix_in(".gridrt-", parent)?.keep();
        folders.push(path.clone());
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Moves an entry out, unless an interrupt has begun to remove it.
    pub(crate) fn move_out(&self, name: &str, to: &Path) -> io::Result<()> {
        let _folders = folders();
        fs::rename(self.0.join(name), to)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = folders();
        remove(&self.0);
        (folders.get_or_insert_default()).retain(|folder| *folder != self.0);
    }
}

fn remove(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder) {
        eprintln!("warning: cannot remove {}: {error}", folder.display());
    }
}

fn watch() -> io::Result<()> {
    let wanted = [SIGHUP, SIGINT, SIGTERM].into_iter();
    let mut signals = Signals::new(wanted.filter(|&signal| !is_ignored(signal)))?;
    thread::spawn(move || {
        for signal in &mut signals {
            // Held to the end, so that no other folder is made.
            let folders = folders();
            folders
                .iter()
                .flatten()
                .rev()
                .for_each(|folder| remove(folder));
            emulate_default_handler(signal).expect("the signal is a known one");
        }
    });
    Ok(())
}

/// Whether the caller has had a signal ignored, as `nohup` does.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Has the child terminated if the thread that starts it ends first, so that thread must wait for it.
pub fn tie(command: &mut Command) -> &mut Command {
    // SAFETY: between `fork` and `exec` the closure makes one system call, and allocates nothing.
    unsafe {
        command.pre_exec(
            || match libc::prctl(libc::PR_SET_PDEATHSIG, SIGTERM as libc::c_ulong) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            },
        )
    }
}
