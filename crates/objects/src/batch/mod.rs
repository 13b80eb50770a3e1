//! Carries out an intent for a list of objects.
//!
//! Every write is first tried as a dry run, which validates it and shows whether it changes
//! anything. Each object is written at most once in a run, and its receipt then stands for it.

mod entry;
mod order;
mod plan;
mod prerequisite;
mod report;
mod stored;
mod trial;
mod waiting;

use std::{
    cell::{OnceCell, RefCell},
    collections::{HashMap, HashSet},
    rc::Rc,
    time::Instant,
};

use slipway_kubernetes::{
    client::{Document, Object, Reader, Receipt},
    readiness::AssessClaims,
};
use slipway_module::{Failure, Verdict, clock};

pub(crate) use self::{
    entry::{Entry, Progress},
    report::{Diff, ObjectError, Report},
};
use crate::{
    data_loss,
    display::HiddenFields,
    intent::{Decision, Intent},
    options::Wait,
    target::Target,
};

/// How often to read again when an object changes between its read and its dry run.
const MAX_REREADS: usize = 3;

/// What one observation must know about the earlier ones.
pub(crate) struct Memory {
    started: Instant,
    targets: OnceCell<Vec<Rc<Target>>>,
    /// The objects that a deletion first saw. It never deletes their replacements.
    doomed: OnceCell<HashSet<String>>,
    /// The entries that needed no write. They get none later, so that a Job that is deleted while
    /// the task waits for it does not run again. Each has its object as it was then.
    settled: RefCell<HashMap<usize, Option<Rc<Document>>>>,
    /// The entries whose dry run was left until after the earlier ones.
    postponed: RefCell<HashSet<usize>>,
    /// How each Job ended.
    outcomes: RefCell<HashMap<usize, Verdict>>,
}

impl Default for Memory {
    fn default() -> Self {
        let (targets, doomed, settled, postponed, outcomes) = Default::default();
        Self { started: clock::now(), targets, doomed, settled, postponed, outcomes }
    }
}

pub(crate) struct Batch<'a> {
    pub(crate) intent: Box<dyn Intent + 'a>,
    pub(crate) wait: &'a Wait,
    pub(crate) hidden: &'a HiddenFields,
    pub(crate) tolerance: Tolerance,
    pub(crate) memory: &'a Memory,
    pub(crate) assess_claims: AssessClaims,
}

/// Which errors about one object leave the others to continue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tolerance {
    None,
    AllButMalformed,
    All,
}

impl Batch<'_> {
    /// Returns the entries in the order given.
    pub(crate) fn observe(
        &self,
        reader: &Reader,
        find_targets: impl Fn() -> Result<Vec<Target>, Failure>,
    ) -> Result<Vec<Entry>, Failure> {
        reader.prefetch(|| {
            let entries = find_targets()?.into_iter().map(|it| Entry::new(0, it.into(), None));
            let entries: Vec<Entry> = entries.collect();
            let wanted = entries.iter().filter_map(|it| Some((&*it.target, it.key_to_read()?)));
            stored::read(reader, &wanted.collect::<Vec<_>>())
        })?;
        let targets = self.targets(find_targets)?;
        let mut entries = self.decide(reader, &targets)?;
        for _ in 0..MAX_REREADS {
            if !entries.iter().any(|entry| entry.is_stale) {
                break;
            }
            reader.forget();
            entries = self.decide(reader, &targets)?;
        }
        self.assess(reader, &mut entries)?;
        self.resolve_prerequisites(reader, &mut entries)?;

        let mut due: Vec<_> = entries.iter_mut().filter_map(Entry::due_mut).collect();
        let writes: Vec<_> = due.iter().map(|it| (&it.submission, &it.predicted.body)).collect();
        for (warning, due) in data_loss::warnings(reader, &writes)?.into_iter().zip(&mut due) {
            due.data_loss = warning;
        }
        Ok(entries)
    }

    /// Looks again only while a kind may yet be installed.
    fn targets(
        &self,
        find: impl FnOnce() -> Result<Vec<Target>, Failure>,
    ) -> Result<Vec<Rc<Target>>, Failure> {
        if let Some(targets) = self.memory.targets.get() {
            return Ok(targets.clone());
        }
        let targets: Vec<Rc<Target>> = find()?.into_iter().map(Rc::new).collect();
        if self.intent.removes() || targets.iter().all(|it| it.is_served) {
            self.memory.targets.get_or_init(|| targets.clone());
        }
        Ok(targets)
    }

    fn decide(&self, reader: &Reader, targets: &[Rc<Target>]) -> Result<Vec<Entry>, Failure> {
        let mut receipts: HashMap<usize, Rc<Receipt>> =
            reader.receipts().into_iter().map(|it| (it.submission.tag, it)).collect();
        let mut entries: Vec<Entry> = (targets.iter().enumerate())
            .map(|(tag, target)| Entry::new(tag, target.clone(), receipts.remove(&tag)))
            .collect();
        self.read(reader, &mut entries)?;
        let settled = self.memory.settled.borrow();
        let undecided =
            entries.iter_mut().filter(|it| it.is_undecided() && !settled.contains_key(&it.tag));
        let decisions: Vec<(&mut Entry, Decision)> = undecided
            .map(|entry| {
                let decision = self.intent.decide(entry.tag, &entry.target, entry.stored.as_ref());
                (entry, decision)
            })
            .collect();
        trial::run(reader, decisions)?;
        entries.iter_mut().for_each(Entry::refuse_to_repeat);
        Ok(entries)
    }

    fn read(&self, reader: &Reader, entries: &mut [Entry]) -> Result<(), Failure> {
        let is_needed = |it: &Entry| it.is_undecided() || self.waits_for(it) || it.lacks_result();
        let (tags, wanted): (Vec<usize>, Vec<_>) = (entries.iter().filter(|it| is_needed(it)))
            .filter_map(|it| Some((it.tag, (&*it.target, it.key_to_read()?))))
            .unzip();
        for (stored, tag) in stored::read(reader, &wanted)?.into_iter().zip(tags) {
            match stored {
                Ok(stored) => entries[tag].stored = stored,
                Err(why) => entries[tag].refuse(why),
            }
        }
        if self.intent.removes() {
            let stored = entries.iter().filter_map(|it| it.stored.as_ref());
            let doomed =
                self.memory.doomed.get_or_init(|| stored.map(|it| it.uid().to_owned()).collect());
            for entry in entries {
                entry.stored.take_if(|it| !doomed.contains(it.uid()));
            }
        }
        Ok(())
    }
}
