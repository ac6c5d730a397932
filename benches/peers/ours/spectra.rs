use crate::{Exchange, Result};

pub fn run(job: &str, _: &Exchange) -> Result {
    Err(format!("unknown job {job}").into())
}
