//! Ctrl-C and SIGTERM as events.

use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    CtrlC,
    Terminate,
}

/// Listens for the signals that ask a command to stop.
/// Once a listener exists, they no longer end the process by themselves.
pub struct Interrupts {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    signals: (
        tokio::signal::windows::CtrlC,
        tokio::signal::windows::CtrlClose,
    ),
}

#[cfg(unix)]
impl Interrupts {
    pub fn listen() -> io::Result<Interrupts> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Interrupts {
            signals: [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ],
        })
    }

    pub async fn next(&mut self) -> Interrupt {
        let [ctrl_c, terminate] = &mut self.signals;
        tokio::select! {
            _ = ctrl_c.recv() => Interrupt::CtrlC,
            _ = terminate.recv() => Interrupt::Terminate,
        }
    }
}

#[cfg(windows)]
impl Interrupts {
    pub fn listen() -> io::Result<Interrupts> {
        Ok(Interrupts {
            signals: (
                tokio::signal::windows::ctrl_c()?,
                tokio::signal::windows::ctrl_close()?,
            ),
        })
    }

    pub async fn next(&mut self) -> Interrupt {
        let (ctrl_c, close) = &mut self.signals;
        tokio::select! {
            _ = ctrl_c.recv() => Interrupt::CtrlC,
            _ = close.recv() => Interrupt::Terminate,
        }
    }
}

impl Interrupts {
    /// Lets the next signal end the process, as it would have without a listener, but for its drafts.
    pub fn end_process_at_next(mut self) {
        tokio::spawn(async move {
            self.next().await;
            crate::output::files::exit_without_drafts(crate::exit::Exit::Error as i32);
        });
    }
}
