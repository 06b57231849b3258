//! Pipes that are polled on the caller's own thread, to a program in a process group of its own.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{fd::OwnedFd, unix::process::CommandExt},
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    process::{Pid, Signal, kill_process_group},
};

use super::{Daemons, Stream, mark::Mark};

pub(super) struct Pipes {
    child: Child,
    guardian: Guardian,
    mark: Option<Mark>,
    input: Option<File>,
    unsent: Vec<u8>,
    streams: [Option<File>; 2],
    buffer: Box<[u8]>,
}

/// Leads the process group, and kills it when our end of its input closes. That happens even when
/// this process is killed outright.
struct Guardian(Child);

impl Pipes {
    pub fn spawn(command: &mut Command, daemons: Daemons) -> io::Result<Pipes> {
        let mark = (daemons == Daemons::End).then(|| Mark::put_on(command));
        let guardian = Guardian::spawn(mark.as_ref())?;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.process_group(guardian.0.id() as i32).spawn()?;
        let input = child.stdin.take().map(into_file);
        let streams = [
            child.stdout.take().map(into_file),
            child.stderr.take().map(into_file),
        ];
        let pipes = Pipes {
            child,
            guardian,
            mark,
            input,
            unsent: Vec::new(),
            streams,
            buffer: vec![0; 16 << 10].into(),
        };
        for pipe in pipes.streams.iter().chain([&pipes.input]).flatten() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(pipes)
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
        let (can_read, can_write) = self.readiness(time);
        if can_write {
            self.flush();
        }
        let mut has_read = false;
        for stream in [Stream::Output, Stream::Errors] {
            let slot = &mut self.streams[stream as usize];
            let Some(file) = slot.as_mut().filter(|_| can_read[stream as usize]) else {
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

    /// Which streams can be read, and whether unsent input can be written, as soon as one can.
    fn readiness(&self, time: Duration) -> ([bool; 2], bool) {
        let pipes = [
            (self.streams[0].as_ref(), PollFlags::IN),
            (self.streams[1].as_ref(), PollFlags::IN),
            (
                self.input.as_ref().filter(|_| !self.unsent.is_empty()),
                PollFlags::OUT,
            ),
        ];
        let mut watched: Vec<_> = pipes
            .iter()
            .filter_map(|&(pipe, events)| Some(PollFd::new(pipe?, events)))
            .collect();
        // If the call fails, no event is set.
        let _ = poll(&mut watched, Some(&time.try_into().unwrap_or_default()));
        let mut events = watched.iter().map(|pipe| !pipe.revents().is_empty());
        let [output, errors, input] =
            pipes.map(|(pipe, _)| pipe.is_some() && events.next() == Some(true));
        ([output, errors], input)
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
        // The child may have left the group.
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.mark.iter().for_each(Mark::kill_bearers);
    }
}

impl Guardian {
    fn spawn(mark: Option<&Mark>) -> io::Result<Guardian> {
        let kill_daemons = mark.map(Mark::kill_script).unwrap_or_default();
        let script = format!("trap '' HUP INT TERM; read line; {kill_daemons} kill -s KILL 0");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).env_clear().process_group(0);
        let spawned = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        spawned.map(Guardian).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => io::Error::new(
                io::ErrorKind::Unsupported,
                format!("this worker needs /bin/sh to run a program: {error}"),
            ),
            _ => error,
        })
    }

    fn kill_group(&self) {
        // The group's id is that of our own child, which is not reaped yet, so no other group can have it.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        self.kill_group();
        let _ = self.0.wait();
    }
}

fn into_file(pipe: impl Into<OwnedFd>) -> File {
    pipe.into().into()
}

fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
}
