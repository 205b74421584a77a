//! The maths of faultwise, free of Python.
//!
//! Every kernel checks its input and returns an [`Error`] instead of panicking, picks its vector
//! instructions at run time ([`simd`]), and gives the same bits for any number of threads
//! ([`parallel`]).

pub mod brb;
pub mod denoise;
pub mod divergence;
pub mod envelope;
pub mod error;
pub mod features;
pub mod impacts;
pub mod parallel;
pub mod rows;
pub mod simd;
pub mod solve;
pub mod text;
pub mod tracking;
pub mod tsk;

pub use error::{Error, Result};
pub use rows::Rows;
