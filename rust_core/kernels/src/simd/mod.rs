//! Vector instructions, chosen at run time.
//!
//! A kernel is written once over [`F64x8`] and compiled for each instruction set:
//!
//! ```
//! use faultwise_kernels::simd::{self, F64x8, Simd};
//!
//! #[pulp::with_simd(total = simd::arch())]
//! #[inline(always)]
//! fn total_with<S: Simd>(simd: S, values: &[f64]) -> f64 {
//!     let mut sum = F64x8::splat(simd, 0.0);
//!     for chunk in values.chunks(simd::LANES) {
//!         sum = sum + F64x8::load_partial(simd, chunk);
//!     }
//!     sum.sum()
//! }
//!
//! assert_eq!(total(&[1.0; 11]), 11.0);
//! ```
//!
//! Whatever such a kernel calls must be `#[inline(always)]`, closures included; other code is
//! compiled for the baseline CPU and each vector operation in it becomes a function call.

mod singles;
mod transcendental;
mod vector;

use std::sync::LazyLock;

use pulp::Arch;
pub use pulp::Simd;
pub use singles::{F32x16, Singles};
pub use vector::{F64x8, LANES, Lanes};

/// The instruction sets that this CPU runs, best first.
pub fn available() -> Vec<(&'static str, Arch)> {
    [
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(|simd| ("avx512", Arch::V4(simd))),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(|simd| ("avx2", Arch::V3(simd))),
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().map(|simd| ("neon", Arch::Neon(simd))),
        Some(("portable", Arch::Scalar)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

static CHOSEN: LazyLock<(&str, Arch)> = LazyLock::new(|| {
    let sets = available();
    let wanted = std::env::var("FAULTWISE_SIMD").unwrap_or_default();
    *sets.iter().find(|(name, _)| *name == wanted).unwrap_or(&sets[0])
});

/// The instruction set in use: the one `FAULTWISE_SIMD` names if the CPU has it, else the best.
pub fn arch() -> Arch {
    CHOSEN.1
}

/// Starts to bring the cache line at `address` into the cache. Any address will do.
#[inline(always)]
pub fn prefetch(address: *const f64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The name of the instruction set in use.
pub fn name() -> &'static str {
    CHOSEN.0
}
