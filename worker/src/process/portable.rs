//! Pipes with a thread each, for systems without `poll` and process groups. Only the program itself
//! is ended, not what it started.

use std::{
    io::{self, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, Sender, SyncSender},
    thread,
    time::Duration,
};

use super::{Daemons, Stream};

pub(super) struct Pipes {
    child: Child,
    input: Option<Sender<Vec<u8>>>,
    arrivals: Receiver<(Stream, Vec<u8>)>,
    is_open: [bool; 2],
}

impl Pipes {
    pub fn spawn(command: &mut Command, _: Daemons) -> io::Result<Pipes> {
        // In the console's own group, the program would die of the Ctrl-C that only asks the worker to finish.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            command,
            windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP,
        );
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (input, unsent) = mpsc::channel::<Vec<u8>>();
        let (arrived, arrivals) = mpsc::sync_channel(16);
        if let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            thread::spawn(move || unsent.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
            forward(Stream::Output, stdout, arrived.clone());
            forward(Stream::Errors, stderr, arrived);
        }
        Ok(Pipes {
            child,
            input: Some(input),
            arrivals,
            is_open: [true; 2],
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.input
            .take_if(|input| input.send(bytes.to_vec()).is_err());
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn is_open(&self, stream: Stream) -> bool {
        self.is_open[stream as usize]
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Passes on what arrives within `time`, and an empty slice when a stream ends.
    pub fn exchange(&mut self, time: Duration, mut receive: impl FnMut(Stream, &[u8])) -> bool {
        // The reading threads may lag behind a program that has just ended.
        let time = time.max(Duration::from_millis(20));
        let Ok((stream, bytes)) = self.arrivals.recv_timeout(time) else {
            return false;
        };
        self.is_open[stream as usize] = !bytes.is_empty();
        receive(stream, &bytes);
        !bytes.is_empty() || stream == Stream::Errors
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn forward(
    stream: Stream,
    mut pipe: impl Read + Send + 'static,
    arrived: SyncSender<(Stream, Vec<u8>)>,
) {
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        loop {
            let length = pipe.read(&mut buffer).unwrap_or(0);
            if arrived.send((stream, buffer[..length].to_vec())).is_err() || length == 0 {
                break;
            }
        }
    });
}
