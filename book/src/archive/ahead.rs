//! Work on other threads, whose items are still taken in their order.

use std::{
    num::NonZero,
    ops::Range,
    sync::mpsc::{IntoIter, sync_channel},
    thread,
};

const ITEMS_AHEAD: usize = 2;
/// The consumer of a list stops now and then to sort, and the threads go on meanwhile.
const LISTED_ITEMS_AHEAD: usize = 24;
/// More would only wait for the consumer.
const MAX_THREADS: usize = 3;

/// Makes `items` on a second thread, while `consume` takes them in their order.
pub(super) fn ahead<T: Send, R>(
    mut items: impl Iterator<Item = T> + Send,
    consume: impl FnOnce(IntoIter<T>) -> R,
) -> R {
    let (sender, receiver) = sync_channel(ITEMS_AHEAD);
    thread::scope(|scope| {
        scope.spawn(move || items.all(|item| sender.send(item).is_ok()));
        consume(receiver.into_iter())
    })
}

/// Works like [`ahead`], for a list whose items are each made by `make`. Several threads take them in turn.
pub(super) fn side_by_side<T: Send, R>(
    numbers: Range<u32>,
    make: impl Fn(u32) -> T + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min(MAX_THREADS).min(numbers.len());
    thread::scope(|scope| {
        let mut receivers = Vec::new();
        for turn in 0..threads {
            let (sender, receiver) = sync_channel(LISTED_ITEMS_AHEAD);
            let mut items = numbers.clone().skip(turn).step_by(threads).map(&make);
            scope.spawn(move || items.all(|item| sender.send(item).is_ok()));
            receivers.push(receiver);
        }
        let turns = receivers.iter().cycle();
        consume(&mut turns.map_while(|receiver| receiver.recv().ok()))
    })
}
