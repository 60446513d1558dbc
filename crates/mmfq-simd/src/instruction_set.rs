//! The choice of vector instructions, made at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The environment variable that names the set to use in place of the widest.
const VARIABLE: &str = "MMFQ_INSTRUCTION_SET";

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Level);

/// `MMFQ_INSTRUCTION_SET` names no set that this processor has.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{VARIABLE} is `{name}`, which this processor lacks; unset it, or choose from {available}")]
pub struct NoSuchSet {
    name: String,
    available: String,
}

impl InstructionSet {
    /// The set in use: the [chosen](Self::chosen) one, or the widest if that choice is at fault.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<InstructionSet> =
            LazyLock::new(|| InstructionSet::chosen().unwrap_or_else(|_| InstructionSet::available()[0]));
        *BEST
    }

    /// The set that `MMFQ_INSTRUCTION_SET` names, or else the widest.
    ///
    /// # Errors
    ///
    /// If this processor has no set of that name.
    pub fn chosen() -> Result<Self, NoSuchSet> {
        let sets = Self::available();
        let name = std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
        let named = sets.iter().find(|set| name.is_empty() || set.name().eq_ignore_ascii_case(&name));
        let names = || sets.iter().map(|set| set.name()).collect::<Vec<_>>().join(", ");
        named.copied().ok_or_else(|| NoSuchSet { name, available: names() })
    }

    /// Every set, widest first. SSE4.2 is left out, since it would lengthen every build for a tenth more than SSE2.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels =
            [best.as_avx512().map(Level::Avx512), best.as_avx2().map(Level::Avx2), best.as_sse2().map(Level::Sse2)];
        #[cfg(not(target_arch = "x86_64"))]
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
            #[cfg(target_arch = "x86")]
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
    (@under $simd:ident, $work:expr) => {
        $crate::Simd::vectorize($simd, #[inline(always)] || $work)
    };
    ($simd:ident => $work:expr) => {
        $crate::dispatch!($crate::InstructionSet::best(), $simd => $work)
    };
    ($set:expr, $simd:ident => $work:expr) => {
        match $set.level() {
            #[cfg(target_arch = "x86_64")]
            $crate::fearless_simd::Level::Avx512($simd) => $crate::dispatch!(@under $simd, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::fearless_simd::Level::Avx2($simd) => $crate::dispatch!(@under $simd, $work),
            #[cfg(target_arch = "x86_64")]
            level => {
                let $simd = level.as_sse2().expect("every x86-64 processor has SSE2");
                $crate::dispatch!(@under $simd, $work)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => $crate::fearless_simd::dispatch!(level, $simd => $work),
        }
    };
}
