//! Following a changing speed by how far all the spectral lines move from frame to frame.
//!
//! The work is in single precision, since only the places of peaks matter.

mod frames;
mod lines;
mod path;

pub use frames::Frames;
pub use lines::Lines;
pub use path::best_path;
