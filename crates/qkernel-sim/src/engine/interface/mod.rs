//! All that a job and an engine know of each other.
//!
//! Three words name the parts of the work:
//! - a *batch* is a few samples whose states are prepared and stored together;
//! - a *slice* is a run of the amplitudes, over which overlaps add up;
//! - a *tile* is some batches against some others, over one slice.

mod backend;
mod batch;
mod comparison;
mod layout;
mod output;
mod partition;
mod problem;
mod processor;
mod resources;

pub(crate) use backend::{Backend, Preparation, Proposal, Support};
pub(crate) use batch::{Batch, Header};
pub(crate) use comparison::{Comparison, Cursor};
pub(crate) use layout::{Estimate, Layout, Lifetime, Precision, evenly};
pub(crate) use output::{Output, Samples};
pub(crate) use partition::Partition;
pub(crate) use problem::{Cached, Columns, Problem};
pub(crate) use processor::{Processor, has_fast_shorts};
pub(crate) use resources::{FEWER_ROWS, Resources, operations_in};
