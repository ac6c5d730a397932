//! OpenQASM, out and in.
//!
//! A program comes in one `statement` at a time. Each gate that it calls is a `block` of our own
//! gates, from the `library` or its own definitions. At the end its `inputs` become features and
//! parameters, and its `couplings` of all pairs become single gates.

mod block;
mod couplings;
mod export;
mod expression;
mod import;
mod inputs;
mod library;
mod statement;
#[cfg(test)]
mod tests;
