//! Passes an open descriptor through a socket, as unix(7) describes.

use std::{
    io, mem,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
        unix::net::UnixStream,
    },
};

use super::check;

/// A control message with room for one descriptor.
#[repr(C)]
struct Envelope {
    header: libc::cmsghdr,
    descriptor: RawFd,
}

/// Sends a descriptor over the socket. It allocates nothing, so it may be called between fork and exec.
pub(super) fn send(socket: &UnixStream, descriptor: &OwnedFd) -> io::Result<()> {
    let mut envelope = Envelope::holding(descriptor.as_raw_fd());
    // SAFETY: the message points only to memory that outlives the call.
    let send =
        |message: &mut _| unsafe { libc::sendmsg(socket.as_raw_fd(), message, libc::MSG_NOSIGNAL) };
    envelope.transfer(send).map(drop)
}

/// Gives nothing once the other end is closed.
pub(super) fn receive(socket: &UnixStream) -> Option<OwnedFd> {
    let mut envelope = Envelope::holding(-1);
    // SAFETY: the message points only to memory that outlives the call.
    let receive = |message: &mut _| unsafe {
        libc::recvmsg(socket.as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC)
    };
    envelope.transfer(receive).ok()?;
    // SAFETY: only the kernel has replaced the -1, by a descriptor that it opened for us.
    (envelope.descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(envelope.descriptor) })
}

impl Envelope {
    fn holding(descriptor: RawFd) -> Envelope {
        // SAFETY: it consists of integers.
        let mut header: libc::cmsghdr = unsafe { mem::zeroed() };
        header.cmsg_len = (mem::offset_of!(Envelope, descriptor) + size_of::<RawFd>()) as _;
        header.cmsg_level = libc::SOL_SOCKET;
        header.cmsg_type = libc::SCM_RIGHTS;
        Envelope { header, descriptor }
    }

    /// A stream carries a control message only beside some data, which is one byte here.
    fn transfer(&mut self, call: impl Fn(&mut libc::msghdr) -> isize) -> io::Result<i64> {
        let mut byte = 0_u8;
        let mut data = libc::iovec {
            iov_base: (&raw mut byte).cast(),
            iov_len: 1,
        };
        // SAFETY: it consists of integers and of pointers that may be null.
        let mut message: libc::msghdr = unsafe { mem::zeroed() };
        message.msg_iov = &raw mut data;
        message.msg_iovlen = 1;
        message.msg_control = (&raw mut *self).cast();
        message.msg_controllen = size_of::<Envelope>() as _;
        loop {
            match check(call(&mut message) as i64) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}
