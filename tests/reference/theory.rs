//! `theory.json`.
