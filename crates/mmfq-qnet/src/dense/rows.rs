//! The inputs of a stack of layers.

use std::ops::Range;

use super::product::Left;

/// Rows that go through all layers together. Their hidden values fit the first-level cache at the usual widths.
const ROWS_AT_ONCE: usize = 128;

/// The rows come in groups, such as one agent's actions, and each has its group's inputs and then its own. The group's
/// share of the first layer is worked out once. Rows with no inputs of their own are each a group.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    /// (groups, `n_shared`).
    pub shared: &'a [f32],
    /// (groups, `n_own`, `group_size`).
    pub own: &'a [f32],
    /// Empty, or what to add to each row's sums in the first layer. Rows with inputs of their own have none.
    pub offsets: &'a [f32],
    pub n_groups: usize,
    pub group_size: usize,
    pub n_shared: usize,
    pub n_own: usize,
}

impl<'a> Rows<'a> {
    /// Runs of groups that go through the layers together.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (n_groups, step) = (self.n_groups, self.groups_at_once());
        (0..n_groups).step_by(step).map(move |first| first..n_groups.min(first + step))
    }

    pub fn groups_at_once(&self) -> usize {
        (ROWS_AT_ONCE / self.group_size).clamp(1, self.n_groups.max(1))
    }

    pub fn shared_by(&self, groups: &Range<usize>) -> &'a [f32] {
        &self.shared[groups.start * self.n_shared..groups.end * self.n_shared]
    }

    /// (inputs, rows of the group).
    pub fn own_of(&self, group: usize) -> Left<'a> {
        Left::new(&self.own[group * self.n_own * self.group_size..], self.n_own, self.group_size, self.group_size)
    }
}
