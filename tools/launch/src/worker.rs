//! The process in which tests run.
//!
//! A trap makes the GPU useless to its process, and only a kill ends a hang. Starting the driver
//! and compiling an image take seconds, though, so a worker serves until a case does not finish.
//! Its standard input is a socket that carries lines of JSON both ways.

use anyhow::{Context, Result, bail};
use gridrt_host::{Device, Error, Extent, Placement, Shape};
use gridrt_image::Image;
use serde::{Deserialize, Serialize};
use std::{
    env,
    io::{self, BufRead, BufReader, ErrorKind, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::Path,
    process::{Child, Command},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

/// One launch of a test.
#[derive(Deserialize, Serialize)]
pub struct Case {
    pub path: String,
    pub teams: [u32; 3],
    pub team_size: [u32; 3],
}

/// How a case, or the loading of the image, ended.
#[derive(Deserialize, Serialize)]
pub enum Outcome {
    Finished,
    Panicked { report: String, message: String },
    Failed(String),
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let report = error.to_string();
        match error {
            Error::Panic { message, .. } => Self::Panicked { report, message },
            _ => Self::Failed(report),
        }
    }
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// Reads the harness's lines, and ends this process once the harness is gone, even if a case hangs.
fn lines_until_hang_up(socket: UnixStream) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let mut read = BufReader::new(socket).lines().map_while(Result::ok);
        if read.all(|line| sender.send(line).is_ok()) {
            // Not `process::exit`, whose handlers may wait for the kernel.
            signal_hook::low_level::exit(0);
        }
    });
    lines
}

/// Is the worker for an image. A program that runs tests calls this for `worker IMAGE`.
pub fn serve(image: &Path) -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let lines = lines_until_hang_up(socket.try_clone()?);
    let load = || {
        let image = Image::read(image)?;
        let placement = Placement::choose(image.gpu)?;
        Device::load(image, placement)
    };
    let mut device = match load() {
        Ok(device) => device,
        Err(error) => return Ok(send(&socket, &Outcome::from(error))?),
    };
    send(&socket, &Outcome::Finished)?;
    for line in lines {
        let case: Case = serde_json::from_str(&line)?;
        let shape = Shape::new(Extent(case.teams), Extent(case.team_size));
        let result = device.reset().and_then(|()| {
            // SAFETY: a test takes no arguments.
            unsafe { device.launch_raw(&case.path, shape, &[], 1) }
        });
        send(
            &socket,
            &result.map_or_else(Outcome::from, |_| Outcome::Finished),
        )?;
    }
    Ok(())
}

/// The harness's end of a worker. Dropping it kills the process.
pub struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
}

/// How long the driver may take to start and to compile an image.
const LOAD_LIMIT: Duration = Duration::from_secs(300);

impl Worker {
    /// Starts a worker and waits until it has loaded `image`.
    pub fn start(image: &Path) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = Command::new(env::current_exe()?)
            .arg("worker")
            .arg(image)
            .stdin(OwnedFd::from(theirs))
            .spawn()
            .context("cannot start a test process")?;
        let socket = BufReader::new(ours);
        let mut worker = Self { process, socket };
        match worker.receive(LOAD_LIMIT)? {
            Outcome::Failed(reason) => bail!(reason),
            _ => Ok(worker),
        }
    }

    /// Runs a case. After any outcome but `Finished` the worker is spent.
    pub fn run(&mut self, case: &Case, limit: Duration) -> Result<Outcome> {
        send(self.socket.get_ref(), case)?;
        self.receive(limit)
    }

    fn receive(&mut self, limit: Duration) -> Result<Outcome> {
        self.socket.get_ref().set_read_timeout(Some(limit))?;
        let mut line = String::new();
        Ok(match self.socket.read_line(&mut line) {
            Ok(0) => Outcome::Failed(format!("the test process died: {}", self.process.wait()?)),
            Ok(_) => serde_json::from_str(&line)?,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Outcome::Failed(format!("did not finish within its time limit of {limit:?}"))
            }
            Err(error) => return Err(error.into()),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either call fails only if the process is gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
