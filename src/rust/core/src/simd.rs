//! Sixteen floats at a time, on whatever vector instructions the processor has.
//!
//! The arithmetic is plain Rust on fixed-size arrays. Inside [`vectorized!`] the compiler emits it
//! once per instruction set, and the best version is picked at run time. That only reaches code
//! that is inlined, hence the `#[inline(always)]` on every kernel.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const LANES: usize = 16;

/// One cache line of floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// The bound matters: a closure that could be called twice would go through a shim that is not
/// inlined.
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        // Emits no instruction. Without it the compiler may vectorise the caller's loop instead of
        // this one, across vectors, with gathers that are ten times slower.
        std::hint::black_box(());
        self
    }

    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| f(value),
        )
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// One where `self` is the greater, and zero elsewhere.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { 1.0 } else { 0.0 })
    }

    /// Not inlined, so that the loop that made `self` is vectorised as a whole.
    #[inline(never)]
    pub fn sum(&self) -> f64 {
        self.0.iter().map(|&value| f64::from(value)).sum()
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }
        impl $operator<f32> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// `target += factor * source`.
#[inline(always)]
pub fn add_scaled(target: &mut [Lanes], factor: f32, source: &[Lanes]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += source * factor;
    }
}

#[inline(always)]
pub fn dot(a: &[Lanes], b: &[Lanes]) -> f64 {
    let mut total = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        total += a * b;
    }
    total.sum()
}

#[inline(always)]
pub fn squared_distance(a: &[Lanes], b: &[Lanes]) -> f64 {
    let mut total = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        total += (a - b) * (a - b);
    }
    total.sum()
}

/// `exp(x)` for `x < 88`, floored at `exp(-50)` to stay clear of slow subnormal numbers.
/// The standard library's version is a function call, which does not vectorise.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this rounds to an integer and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = if x > -50.0 { x } else { -50.0 };
    let shifted = x * std::f32::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f32::consts::LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r / 120.0))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// `ln(1 + x)` for `x >= 0`, in a form that vectorises.
#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    ln(1.0 + x, x)
}

/// `x.powf(exponent)` for a positive `x` that is not subnormal, in a form that vectorises.
#[inline(always)]
pub fn power(x: f32, exponent: f32) -> f32 {
    exp(exponent * ln(x, x - 1.0))
}

/// `less_one` is `x - 1`, which the caller may know to more digits.
#[inline(always)]
fn ln(x: f32, less_one: f32) -> f32 {
    // Split x into 2^exponent * mantissa, with the mantissa within a factor sqrt(2) of one.
    let bits = x.to_bits().cast_signed();
    let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << 23).cast_unsigned());
    let excess = if exponent == 0 { less_one } else { mantissa - 1.0 };
    let s = excess / (excess + 2.0);
    let z = s * s;
    let atanh = s * (1.0 + z * (1.0 / 3.0 + z * (0.2 + z * (1.0 / 7.0 + z * (1.0 / 9.0)))));
    exponent as f32 * std::f32::consts::LN_2 + 2.0 * atanh
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;

    proptest::proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn exp_matches_the_standard_library(x in -50f32..=50.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-5);
        }

        #[test]
        fn powers_match_the_standard_library(log in -60f32..60.0, exponent in -0.5f32..0.5) {
            assert!((power(log.exp(), exponent) / log.exp().powf(exponent) - 1.0).abs() < 2e-5);
        }

        #[test]
        fn ln_matches_the_standard_library(power in -20f32..30.0) {
            let x = power.exp();
            assert!((ln_1p(x) / x.ln_1p() - 1.0).abs() < 1e-6);
        }
    }
}
