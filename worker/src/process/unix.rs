//! Pipes that are polled on the caller's own thread, to a program in a process group of its own.
#![allow(unsafe_code)]

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use super::Stream;

pub(super) struct Pipes {
    child: Child,
    guardian: Guardian,
    input: Option<File>,
    unsent: Vec<u8>,
    streams: [Option<File>; 2],
    buffer: Box<[u8]>,
}

/// Leads the process group, and kills it when our end of its input closes. That happens even when
/// this process is killed outright.
struct Guardian(Child);

impl Pipes {
    pub fn spawn(command: &mut Command) -> io::Result<Pipes> {
        let guardian = Guardian::spawn()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(guardian.0.id() as i32).spawn()?;
        let input = child.stdin.take().map(non_blocking);
        let streams = [child.stdout.take().map(non_blocking), child.stderr.take().map(non_blocking)];
        Ok(Pipes { child, guardian, input, unsent: Vec::new(), streams, buffer: vec![0; 16 << 10].into() })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        self.flush();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn is_open(&self, stream: Stream) -> bool {
        self.streams[stream as usize].is_some()
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Passes on what arrives within `time`, and an empty slice when a stream ends.
    pub fn exchange(&mut self, time: Duration, mut receive: impl FnMut(Stream, &[u8])) -> bool {
        if self.streams.iter().all(Option::is_none) {
            return false;
        }
        let watch = |file: Option<&File>, events| libc::pollfd {
            fd: file.map_or(-1, File::as_raw_fd),
            events,
            revents: 0,
        };
        let mut watched = [
            watch(self.streams[0].as_ref(), libc::POLLIN),
            watch(self.streams[1].as_ref(), libc::POLLIN),
            watch(self.input.as_ref().filter(|_| !self.unsent.is_empty()), libc::POLLOUT),
        ];
        // SAFETY: the pointer and count describe `watched`, which outlives the call. If the call
        // fails, no event is set.
        unsafe { libc::poll(watched.as_mut_ptr(), 3, time.as_micros().div_ceil(1_000) as i32) };
        if watched[2].revents != 0 {
            self.flush();
        }
        let mut has_read = false;
        for stream in [Stream::Output, Stream::Errors] {
            let slot = &mut self.streams[stream as usize];
            let Some(file) = slot.as_mut().filter(|_| watched[stream as usize].revents != 0) else {
                continue;
            };
            let length = match file.read(&mut self.buffer) {
                Err(error) if is_passing(&error) => continue,
                read => read.unwrap_or(0),
            };
            receive(stream, &self.buffer[..length]);
            has_read |= length > 0;
            slot.take_if(|_| length == 0);
        }
        has_read
    }

    fn flush(&mut self) {
        match self.input.as_mut().map(|input| input.write(&self.unsent)) {
            Some(Ok(length)) => drop(self.unsent.drain(..length)),
            Some(Err(error)) if is_passing(&error) => {}
            _ => self.unsent.clear(),
        }
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        self.guardian.kill_group();
        // It may have left the group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Guardian {
    fn spawn() -> io::Result<Guardian> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).env_clear().process_group(0);
        let spawned = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        spawned.map(Guardian).map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))
    }

    fn kill_group(&self) {
        // SAFETY: the call takes no pointers. The group's id is that of our own child, which is not
        // reaped yet, so no other group can have it.
        unsafe { libc::killpg(self.0.id() as i32, libc::SIGKILL) };
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        self.kill_group();
        let _ = self.0.wait();
    }
}

fn non_blocking(pipe: impl Into<OwnedFd>) -> File {
    let pipe = pipe.into();
    // SAFETY: the call takes no pointers, and the descriptor is ours and open.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
    pipe.into()
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
