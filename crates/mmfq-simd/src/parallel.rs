//! Spreads independent items over the threads of the current rayon pool.

use std::ops::Range;

/// Output storage that can be cut between two items.
pub trait Split: Sized + Send {
    /// Cuts storage that serves `items` items after the first `at` of them.
    fn split(self, at: usize, items: usize) -> (Self, Self);
}

impl<T: Send> Split for &mut [T] {
    fn split(self, at: usize, items: usize) -> (Self, Self) {
        self.split_at_mut(self.len() / items * at)
    }
}

impl<T: Send, const N: usize> Split for [&mut [T]; N] {
    fn split(mut self, at: usize, items: usize) -> (Self, Self) {
        let tails = self.each_mut().map(|slice| {
            let tail;
            (*slice, tail) = Split::split(std::mem::take(slice), at, items);
            tail
        });
        (self, tails)
    }
}

impl<A: Split, B: Split> Split for (A, B) {
    fn split(self, at: usize, items: usize) -> (Self, Self) {
        let (a_head, a_tail) = self.0.split(at, items);
        let (b_head, b_tail) = self.1.split(at, items);
        ((a_head, b_head), (a_tail, b_tail))
    }
}

/// Calls `work` on runs of `0..items`, each with its own part of `outputs`.
///
/// A job of up to `grain` items stays on the calling thread. The result cannot depend on the number of threads as long
/// as `work` treats each item by itself.
#[inline]
pub fn share_out<O: Split>(items: usize, grain: usize, outputs: O, work: impl Fn(Range<usize>, O) + Sync) {
    if items <= grain.max(1) || rayon::current_num_threads() == 1 {
        work(0..items, outputs);
    } else {
        halve(0..items, grain.max(1), outputs, &work);
    }
}

fn halve<O: Split>(run: Range<usize>, grain: usize, outputs: O, work: &(impl Fn(Range<usize>, O) + Sync)) {
    if run.len() <= grain {
        return work(run, outputs);
    }
    let half = run.len() / 2;
    let (first, second) = outputs.split(half, run.len());
    let middle = run.start + half;
    rayon::join(|| halve(run.start..middle, grain, first, work), || halve(middle..run.end, grain, second, work));
}
