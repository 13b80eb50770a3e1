//! Where names are not unique, two concurrent runs can both create a resource. Each run deletes
//! only the duplicate that it has just created, so a resource that holds data is never deleted.

use std::time::Duration;

use slipway_module::{Step, Verdict};

/// One of the resources that share a name.
pub struct SameNamed<'a> {
    pub id: &'a str,
    /// Whether this run created it.
    pub is_own: bool,
    pub is_leaving: bool,
}

/// How two runs agree on which resource stays.
#[derive(Clone, Copy)]
pub enum Ranking {
    /// The cloud lists the oldest resource first, and that one is kept.
    OldestFirst,
    /// The lowest id is kept if the other run deletes its duplicate. That run may have ended long
    /// ago, so after [`Duplicate::OTHER_RUNS_TIME`] the lowest id is deleted instead.
    LowestId,
}

/// A resource that this run created, and that has the same name as another one.
#[derive(Debug, PartialEq, Eq)]
pub struct Duplicate {
    pub id: String,
    rank: Rank,
}

#[derive(Debug, PartialEq, Eq)]
enum Rank {
    Outranked,
    First,
    OthersAreDeleting,
}

impl Duplicate {
    /// How long the run that ranks first waits for the other run to delete its duplicate.
    pub const OTHER_RUNS_TIME: Duration = Duration::from_secs(10);

    pub fn among<'a>(
        same_named: impl IntoIterator<Item = SameNamed<'a>>,
        ranking: Ranking,
    ) -> Option<Self> {
        let mut all: Vec<_> = same_named.into_iter().collect();
        if matches!(ranking, Ranking::LowestId) {
            all.sort_by_key(|candidate| candidate.id);
        }
        let own = all.iter().position(|it| it.is_own).filter(|_| all.len() > 1)?;
        let other = all.iter().position(|it| it.id != all[own].id && !it.is_leaving);
        let rank = match (other, ranking) {
            (Some(other), _) if other < own => Rank::Outranked,
            (_, Ranking::OldestFirst) => return None,
            (Some(_), Ranking::LowestId) => Rank::First,
            (None, Ranking::LowestId) => Rank::OthersAreDeleting,
        };
        Some(Self { id: all[own].id.to_owned(), rank })
    }

    /// Adds any necessary wait, and a warning, to the step that deletes this duplicate. `subject`
    /// contains the shared name.
    pub fn withdrawal<A>(&self, subject: &str, deletion: Step<A>) -> Step<A> {
        let deletion = deletion.as_clean_up().with_consequence(Verdict::DoneWithWarning(format!(
            "Another run created {subject} at the same time, so this run's duplicate, {}, is being \
             deleted.",
            self.id,
        )));
        let why = format!("Another run is expected to delete its duplicate of {subject}.");
        match self.rank {
            Rank::Outranked => deletion,
            Rank::First => deletion.delayed(Self::OTHER_RUNS_TIME, why),
            Rank::OthersAreDeleting => deletion.held(why),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In an id, `*` marks this run's resource and `-` marks one that is being deleted.
    fn rank(ids: &[&str], ranking: Ranking) -> Option<Rank> {
        let same_named = ids.iter().map(|id| SameNamed {
            id,
            is_own: id.contains('*'),
            is_leaving: id.contains('-'),
        });
        let duplicate = Duplicate::among(same_named, ranking)?;
        assert!(duplicate.id.contains('*'), "it would delete someone else's");
        Some(duplicate.rank)
    }

    #[test]
    fn exactly_one_of_two_runs_deletes_its_duplicate_at_once() {
        use Rank::{First, OthersAreDeleting, Outranked};
        for (ids, by_age, by_id) in [
            (&["a*"][..], None, None),
            (&["a", "b"], None, None),
            (&["a", "b*"], Some(Outranked), Some(Outranked)),
            (&["a*", "b"], None, Some(First)),
            (&["b", "a*"], Some(Outranked), Some(First)),
            (&["b*", "a"], None, Some(Outranked)),
            (&["a-", "b*"], None, Some(OthersAreDeleting)),
        ] {
            assert_eq!(rank(ids, Ranking::OldestFirst), by_age, "{ids:?}");
            assert_eq!(rank(ids, Ranking::LowestId), by_id, "{ids:?}");
        }
    }
}
