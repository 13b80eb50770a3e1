//! A group's node count and its bounds. They are changed by separate requests, and Magnum refuses
//! any request that would leave the count outside the bounds.

use std::fmt;

use serde::Deserialize;

use crate::magnum::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub(crate) min: u32,
    /// 0 means no limit.
    pub(crate) max: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Bound(Bounds),
    Resize(u32),
}

impl Bounds {
    pub(crate) fn of(group: &Group) -> Self {
        let bound = |field: &str| u32::deserialize(&group.fields[field]).unwrap_or(0);
        Self { min: bound("min_node_count"), max: bound("max_node_count") }
    }

    pub(crate) fn admit(self, count: u32) -> bool {
        self.min <= count && (self.max == 0 || count <= self.max)
    }

    pub(crate) fn nearest_to(self, count: u32) -> u32 {
        if self.max == 0 { count.max(self.min) } else { count.max(self.min).min(self.max) }
    }

    fn widened_for(self, count: u32) -> Self {
        Self { min: self.min.min(count), max: if self.max == 0 { 0 } else { self.max.max(count) } }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max {
            0 => write!(f, "at least {} nodes", self.min),
            max => write!(f, "between {} and {max} nodes", self.min),
        }
    }
}

/// The requests that lead from the current count and bounds to the new ones. The new count must be
/// within the new bounds.
pub(crate) fn moves(
    (count, bounds): (u32, Bounds),
    (new_count, new_bounds): (u32, Bounds),
) -> Vec<Move> {
    let meanwhile = if new_bounds.admit(count) || !bounds.admit(new_count) {
        new_bounds.widened_for(count)
    } else {
        bounds
    };
    let moves = [
        (meanwhile != bounds).then_some(Move::Bound(meanwhile)),
        (new_count != count).then_some(Move::Resize(new_count)),
        (new_bounds != meanwhile).then_some(Move::Bound(new_bounds)),
    ];
    moves.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_state() -> impl Iterator<Item = (u32, Bounds)> + Clone {
        let all = (0..125).map(|n| (n % 5, Bounds { min: n / 5 % 5, max: n / 25 }));
        all.filter(|(count, bounds)| bounds.admit(*count))
    }

    #[test]
    fn every_move_is_allowed_and_leaves_the_rest_of_the_plan() {
        for (mut state, goal) in
            every_state().flat_map(|from| every_state().map(move |to| (from, to)))
        {
            let mut plan = moves(state, goal);
            while !plan.is_empty() {
                match plan.remove(0) {
                    Move::Bound(bounds) => state.1 = bounds,
                    Move::Resize(count) => state.0 = count,
                }
                assert!(state.1.admit(state.0), "{state:?} on the way to {goal:?}");
                assert_eq!(moves(state, goal), plan);
            }
            assert_eq!(state, goal);
        }
    }
}
