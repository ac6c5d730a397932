//! A team of MPI ranks. Only the calling thread talks to MPI.

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use super::builder::Job;
use super::team::Team;
use crate::error::Result;
use crate::gram::Gram;

/// MPI counts in 32 bits, and a sum needs a second buffer, so long messages go in parts.
const MESSAGE_LEN: usize = 1 << 20;

impl Job {
    /// Computes the matrix on all ranks of `communicator`, each of which must call this with the
    /// same job and gets the whole result. An error on one rank is an error on all.
    ///
    /// The memory budget is per rank, and a default one is divided among the ranks of a machine.
    /// Initialise MPI with at least `Threading::Funneled`.
    pub fn run_on(&self, communicator: &impl Communicator) -> Result<Gram> {
        // A communicator of its own keeps the job's messages apart from the caller's.
        self.run_on_own(communicator.duplicate())
    }

    fn run_on_own(&self, world: SimpleCommunicator) -> Result<Gram> {
        let neighbours = world.split_shared(world.rank()).size() as usize;
        self.run_with(&Ranks { world, neighbours })
    }
}

struct Ranks {
    world: SimpleCommunicator,
    neighbours: usize,
}

impl Team for Ranks {
    fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    fn size(&self) -> usize {
        self.world.size() as usize
    }

    fn ranks_on_this_machine(&self) -> usize {
        self.neighbours
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        let root = self.world.process_at_rank(root as i32);
        bytes.chunks_mut(8 * MESSAGE_LEN).for_each(|part| root.broadcast_into(part));
    }

    fn sum(&self, values: &mut [f64]) {
        for part in values.chunks_mut(MESSAGE_LEN) {
            let own = part.to_vec();
            self.world.all_reduce_into(&own[..], part, SystemOperation::sum());
        }
    }

    fn interrupted(&self) -> bool {
        self.world.any_process().immediate_probe().is_some()
    }

    fn failed_ranks(&self, failed: bool) -> Vec<usize> {
        mpi::request::scope(|scope| {
            let others = (0..self.world.size()).filter(|&rank| failed && rank != self.world.rank());
            let alarms: Vec<_> = others
                .map(|rank| self.world.process_at_rank(rank).immediate_send(scope, &true))
                .collect();
            let mut all = vec![false; self.size()];
            self.world.all_gather_into(&failed, &mut all[..]);
            let failed: Vec<_> = (0..self.size()).filter(|&rank| all[rank]).collect();
            for &rank in failed.iter().filter(|&&rank| rank != self.rank()) {
                self.world.process_at_rank(rank as i32).receive::<bool>();
            }
            alarms.into_iter().for_each(|alarm| alarm.wait_without_status());
            failed
        })
    }
}
