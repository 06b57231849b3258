//! How much of something each address may hold at once.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr},
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Shares {
    each: usize,
    /// A permit keeps its semaphore alive, so an address that holds nothing can be forgotten.
    by_address: Mutex<HashMap<IpAddr, Weak<Semaphore>>>,
}

impl Shares {
    pub fn new(each: usize) -> Shares {
        Shares {
            each,
            by_address: Mutex::default(),
        }
    }

    /// Takes a place for the address. It gives `None` while the address holds its whole share.
    pub fn try_take(&self, address: IpAddr) -> Option<OwnedSemaphorePermit> {
        self.share_of(address).try_acquire_owned().ok()
    }

    /// Waits while the address holds its whole share.
    pub async fn take(&self, address: IpAddr) -> OwnedSemaphorePermit {
        let permit = self.share_of(address).acquire_owned().await;
        permit.expect("a share is never closed")
    }

    fn share_of(&self, address: IpAddr) -> Arc<Semaphore> {
        let network = network_of(address);
        let mut by_address = self.by_address.lock();
        if let Some(share) = by_address.get(&network).and_then(Weak::upgrade) {
            return share;
        }
        if by_address.len() == by_address.capacity() {
            by_address.retain(|_, share| share.strong_count() > 0);
        }
        let share = Arc::new(Semaphore::new(self.each));
        by_address.insert(network, Arc::downgrade(&share));
        share
    }
}

/// One subscriber has a whole /64 of IPv6.
pub fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => {
            Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_has_one_share_and_is_forgotten_when_it_holds_nothing() {
        let shares = Shares::new(1);
        let take = |address: &str| shares.try_take(address.parse().unwrap());
        let held = take("2001:db8::1").unwrap();
        for number in 0..1_000 {
            assert!(take(&format!("2001:db8:1:{number}::1")).is_some());
        }
        assert!(shares.by_address.lock().len() < 10);
        assert!(take("2001:db8::2").is_none());
        drop(held);
        assert!(take("2001:db8::2").is_some());
    }
}
