//! One-versus-rest submodels with reliability. Equations are those of the RE-OvR-BRB paper.

mod pairs;
mod panel;
mod reliability;

pub use pairs::Pairs;
pub use panel::{Contenders, Member, Panel};
pub use reliability::{Typical, soft_min, temper};

use crate::simd::{F64x8, Simd};

/// Writes the lanes down one column of up to eight `rows`, each of `width` values.
#[inline(always)]
fn store_column<S: Simd>(values: F64x8<S>, rows: &mut [f64], width: usize, column: usize) {
    for (row, value) in rows.chunks_mut(width).zip(values.to_array()) {
        row[column] = value;
    }
}
