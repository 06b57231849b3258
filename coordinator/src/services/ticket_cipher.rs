use evobook_book_store::{Batch, Space, Store, StoreError};
use evobook_proto::{ledger, unpack, v1};
use prost::Message;
use ring::{
    aead::{Aad, CHACHA20_POLY1305, LessSafeKey, MAX_TAG_LEN, NONCE_LEN, Nonce, UnboundKey},
    hkdf, hmac,
};

use super::access::random_bytes;
use crate::ledger::Ticket;

const SECRET_KEY: &[u8] = b"secret\0";
/// Ties a ticket to the layout that it was written in.
const CONTEXT: &[u8] = b"evobook ticket 2";

/// Encrypts the tickets that travel with jobs. A ticket that opens is proof of a lease, so leases
/// need no storage and survive a restart, and a worker cannot read whether its job is an audit.
#[derive(Clone)]
pub(super) struct TicketCipher {
    tickets: LessSafeKey,
    /// The key that signs the cookies of browsers.
    pub logins: hmac::Key,
}

impl TicketCipher {
    pub fn load(store: &dyn Store) -> Result<TicketCipher, StoreError> {
        let secret = match store.get(Space::Meta, SECRET_KEY)? {
            Some(secret) => secret,
            None => {
                let secret = random_bytes::<32>();
                let mut batch = Batch::default();
                batch.put(Space::Meta, SECRET_KEY, secret);
                store.commit(batch)?;
                secret.to_vec()
            }
        };
        let key = UnboundKey::new(&CHACHA20_POLY1305, &secret)
            .map_err(|error| StoreError::damaged("the cluster's secret", error))?;
        let derived = hkdf::Salt::new(hkdf::HKDF_SHA256, &[]).extract(&secret);
        let logins = derived
            .expand(&[b"evobook login 1"], hmac::HMAC_SHA256)
            .expect("one key is short");
        Ok(TicketCipher {
            tickets: LessSafeKey::new(key),
            logins: logins.into(),
        })
    }

    /// The job as its worker gets it.
    pub fn seal(&self, ticket: Ticket, expected_millis: u32) -> v1::Job {
        // A job's id is random and used once, which is all that a nonce needs.
        let nonce: [u8; NONCE_LEN] = ticket.job.as_bytes().as_chunks().0[0];
        let ticket = ledger::Ticket::from(ticket);
        let mut sealed = Vec::with_capacity(ticket.encoded_len() + MAX_TAG_LEN + NONCE_LEN);
        ticket.encode(&mut sealed).expect("a vector grows");
        self.tickets
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(CONTEXT),
                &mut sealed,
            )
            .expect("a ticket is far below the cipher's size limit");
        sealed.extend(nonce);
        v1::Job {
            id: ticket.job,
            ticket: sealed,
            task: ticket.task,
            expected_millis,
            needs_new_processes: ticket.needs_new_processes,
        }
    }

    /// Gives the ticket, and its bytes as the ledger stores them.
    pub fn open(&self, mut sealed: Vec<u8>) -> Option<(Ticket, Vec<u8>)> {
        let (body, nonce) = sealed.split_last_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let opened = self.tickets.open_in_place(nonce, Aad::from(CONTEXT), body);
        let length = opened.ok()?.len();
        sealed.truncate(length);
        let ticket = unpack::<ledger::Ticket, _>(&sealed, "a ticket").ok()?;
        Some((ticket, sealed))
    }
}
