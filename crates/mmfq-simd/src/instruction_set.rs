//! The choice of vector instructions, made at run time.

use fearless_simd::Level;

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Level);

impl InstructionSet {
    /// The widest set.
    #[inline]
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Every set, widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// The name that run folders record.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "avx512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "avx2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "sse4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "portable",
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn level(self) -> Level {
        self.0
    }
}

/// Runs an expression compiled for the best instruction set, or for the one given first.
#[macro_export]
macro_rules! dispatch {
    ($simd:ident => $work:expr) => {
        $crate::dispatch!($crate::InstructionSet::best(), $simd => $work)
    };
    ($set:expr, $simd:ident => $work:expr) => {
        $crate::fearless_simd::dispatch!($set.level(), $simd => $work)
    };
}
