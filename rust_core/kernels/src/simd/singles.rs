//! Sixteen floats, for passes whose leading results are then worked out again in double precision.

use std::ops::{Mul, Sub};

use bytemuck::{Pod, Zeroable, cast_slice};
use pulp::Simd;

use super::vector::each_register;

/// Storage for an [`F32x16`], aligned to a cache line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Singles(pub [f32; 16]);

/// Sixteen floats, with proof that the CPU has the instruction set `S`.
#[derive(Debug, Clone, Copy)]
pub struct F32x16<S> {
    simd: S,
    lanes: Singles,
}

impl Singles {
    /// The stored vector.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S) -> F32x16<S> {
        F32x16 { simd, lanes: self }
    }
}

impl<S: Simd> F32x16<S> {
    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Singles([value; 16]).load(simd)
    }

    /// The vector, for storing.
    #[inline(always)]
    pub fn store(self) -> Singles {
        self.lanes
    }

    /// `self * factor + term`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let value = self;
        each_register!(S::f32s, |value, factor, term| self.simd.mul_add_e_f32s(value, factor, term))
    }

    /// The larger of each pair of lanes; unspecified for NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let value = self;
        each_register!(S::f32s, |value, other| self.simd.max_f32s(value, other))
    }

    /// The largest lane.
    #[inline(always)]
    pub fn largest(self) -> f32 {
        let registers: &[S::f32s] = cast_slice(&self.lanes.0);
        let mut folded = registers[0];
        for &register in &registers[1..] {
            folded = self.simd.max_f32s(folded, register);
        }
        self.simd.reduce_max_f32s(folded)
    }

    /// `1 - 2 sqrt(x)` for each lane, which must be above 0, of several vectors.
    #[inline(always)]
    pub fn one_less_twice_root<const N: usize>(simd: S, mut values: [Self; N]) -> [Self; N] {
        let mut factors = [Self::splat(simd, -2.0); N];
        // With AVX-512, an estimate with Newton's correction in its factor takes half a root's time.
        let estimated = if S::F32_LANES == 16 { N } else { 0 };
        for root in &mut values[estimated..] {
            let value = *root;
            *root = each_register!(S::f32s, |value| simd.sqrt_f32s(value));
        }
        #[cfg(target_arch = "x86_64")]
        for at in 0..estimated {
            use std::arch::x86_64::_mm512_rsqrt14_ps;
            // SAFETY: only AVX-512 has sixteen lanes, and `simd` proves that the CPU has it.
            factors[at].lanes =
                bytemuck::cast(unsafe { _mm512_rsqrt14_ps(bytemuck::cast(values[at].lanes)) });
        }
        for at in 0..estimated {
            values[at] = values[at] * factors[at];
        }
        for at in 0..estimated {
            factors[at] = values[at].mul_add(factors[at], Self::splat(simd, -3.0));
        }
        for at in 0..N {
            values[at] = values[at].mul_add(factors[at], Self::splat(simd, 1.0));
        }
        values
    }
}

impl<S: Simd> Sub for F32x16<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let value = self;
        each_register!(S::f32s, |value, other| self.simd.sub_f32s(value, other))
    }
}

impl<S: Simd> Mul for F32x16<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let value = self;
        each_register!(S::f32s, |value, other| self.simd.mul_f32s(value, other))
    }
}
