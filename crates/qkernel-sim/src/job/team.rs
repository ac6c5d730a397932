//! The processes that share a job. One process alone is a team too, so there is one way to run.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Result, SimError};

/// Every rank must make the same calls in the same order, except [`Team::interrupted`].
pub(super) trait Team {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    fn ranks_on_this_machine(&self) -> usize;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// Replaces `values` by their sums over the ranks.
    fn sum(&self, values: &mut [f64]);
    /// Whether another rank has failed, and waits in [`Team::failed_ranks`].
    fn interrupted(&self) -> bool;
    /// Interrupts the others if `failed`, waits for all, and returns the ranks that failed.
    fn failed_ranks(&self, failed: bool) -> Vec<usize>;
}

impl dyn Team + '_ {
    pub fn leads(&self) -> bool {
        self.rank() == 0
    }

    /// The `value` of rank `root`.
    pub fn share<T: Serialize + DeserializeOwned>(&self, root: usize, value: T) -> T {
        if self.size() == 1 {
            return value;
        }
        let mut bytes = serde_json::to_vec(&value).expect("it is plain data");
        let mut len = (bytes.len() as u64).to_le_bytes();
        self.broadcast(root, &mut len);
        bytes.resize(u64::from_le_bytes(len) as usize, 0);
        self.broadcast(root, &mut bytes);
        serde_json::from_slice(&bytes).expect("every rank runs the same program")
    }

    /// Every rank's `value`.
    pub fn gather<T: Clone + Serialize + DeserializeOwned>(&self, value: T) -> Vec<T> {
        (0..self.size()).map(|root| self.share(root, value.clone())).collect()
    }

    /// Whether `holds` is true on every rank.
    pub fn all(&self, holds: bool) -> bool {
        !self.gather(holds).contains(&false)
    }

    /// Succeeds on every rank, or fails on every rank.
    pub fn agree<T>(&self, own: Result<T>) -> Result<T> {
        let Some(&rank) = self.failed_ranks(own.is_err()).first() else { return own };
        let message = self.share(rank, own.as_ref().err().map(SimError::to_string));
        own.and(Err(SimError::Rank { rank, message: message.unwrap_or_default() }))
    }
}

pub(super) struct Alone;

impl Team for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn ranks_on_this_machine(&self) -> usize {
        1
    }

    fn broadcast(&self, _: usize, _: &mut [u8]) {}

    fn sum(&self, _: &mut [f64]) {}

    fn interrupted(&self) -> bool {
        false
    }

    fn failed_ranks(&self, _: bool) -> Vec<usize> {
        Vec::new()
    }
}
