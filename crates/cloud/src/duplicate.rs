//! Where names may repeat, two runs can both create a resource. Each run deletes only what it has
//! itself just created, so a resource that holds data is never the one to go.

use std::time::Duration;

use slipway_module::{Step, Verdict};

/// One of the resources that share a name.
pub struct Namesake<'a> {
    pub id: &'a str,
    /// Whether this run created it.
    pub is_own: bool,
    pub is_leaving: bool,
}

/// How two runs agree on which resource stays.
#[derive(Clone, Copy)]
pub enum Ranking {
    /// The cloud lists the oldest first, and that one stays.
    OldestFirst,
    /// The lowest id stays if its rival goes. The rival's run may have ended long ago, though, so
    /// after [`Duplicate::RIVALS_TIME`] the lowest goes after all.
    LowestId,
}

/// This run's resource, which has a namesake.
#[derive(Debug, PartialEq, Eq)]
pub struct Duplicate {
    pub id: String,
    standing: Standing,
}

#[derive(Debug, PartialEq, Eq)]
enum Standing {
    Outranked,
    First,
    RivalsAreLeaving,
}

impl Duplicate {
    /// How long the run that ranks first gives the other to withdraw.
    pub const RIVALS_TIME: Duration = Duration::from_secs(10);

    pub fn among<'a>(
        namesakes: impl IntoIterator<Item = Namesake<'a>>,
        ranking: Ranking,
    ) -> Option<Self> {
        let mut all: Vec<_> = namesakes.into_iter().collect();
        if matches!(ranking, Ranking::LowestId) {
            all.sort_by_key(|namesake| namesake.id);
        }
        let own = all.iter().position(|it| it.is_own).filter(|_| all.len() > 1)?;
        let rival = all.iter().position(|it| it.id != all[own].id && !it.is_leaving);
        let standing = match (rival, ranking) {
            (Some(rival), _) if rival < own => Standing::Outranked,
            (_, Ranking::OldestFirst) => return None,
            (Some(_), Ranking::LowestId) => Standing::First,
            (None, Ranking::LowestId) => Standing::RivalsAreLeaving,
        };
        Some(Self { id: all[own].id.to_owned(), standing })
    }

    /// Makes the step that deletes it wait its turn, and tell the user. `subject` has the shared name.
    pub fn withdrawal<A>(&self, subject: &str, deletion: Step<A>) -> Step<A> {
        let deletion = deletion.with_consequence(Verdict::DoneWithWarning(format!(
            "Another run created {subject} at the same time, so this run's duplicate, {}, is being \
             deleted.",
            self.id,
        )));
        let why = format!("Another run is to delete its duplicate of {subject}.");
        match self.standing {
            Standing::Outranked => deletion,
            Standing::First => deletion.delayed(Self::RIVALS_TIME, why),
            Standing::RivalsAreLeaving => deletion.held(why),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In an id, `*` marks this run's resource and `-` one that is leaving.
    fn standing(ids: &[&str], ranking: Ranking) -> Option<Standing> {
        let namesakes = ids.iter().map(|id| Namesake {
            id,
            is_own: id.contains('*'),
            is_leaving: id.contains('-'),
        });
        let duplicate = Duplicate::among(namesakes, ranking)?;
        assert!(duplicate.id.contains('*'), "it would delete someone else's");
        Some(duplicate.standing)
    }

    #[test]
    fn of_two_runs_exactly_one_withdraws_at_once() {
        use Standing::{First, Outranked, RivalsAreLeaving};
        for (ids, by_age, by_id) in [
            (&["a*"][..], None, None),
            (&["a", "b"], None, None),
            (&["a", "b*"], Some(Outranked), Some(Outranked)),
            (&["a*", "b"], None, Some(First)),
            (&["b", "a*"], Some(Outranked), Some(First)),
            (&["b*", "a"], None, Some(Outranked)),
            (&["a-", "b*"], None, Some(RivalsAreLeaving)),
        ] {
            assert_eq!(standing(ids, Ranking::OldestFirst), by_age, "{ids:?}");
            assert_eq!(standing(ids, Ranking::LowestId), by_id, "{ids:?}");
        }
    }
}
