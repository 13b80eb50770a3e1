//! The life cycle that every kind of resource has.

use serde_json::Value;
use slipway_cloud::{Duplicate, Lenient, Method, Namesake, Ranking, Request};
use slipway_module::{
    Change, Failure, NOT_YET_KNOWN, State, Verdict, View,
    fields::{self, Difference},
    text,
};

use crate::{
    Plan, Step,
    activity::Activity,
    cloud::{Collection, Reader, Snapshot, Write},
    values,
};

/// The options of one resource, and the judgement that is particular to its kind.
pub(crate) trait ResourceOptions {
    const GOES_WHILE_BUSY: bool = false;

    fn state(&self) -> State;

    fn collection(&self, snapshot: &Snapshot) -> Collection;

    /// Loads the resource, and what its plan needs besides.
    fn read(&self, name: &str, reader: &Reader, snapshot: &mut Snapshot) -> Result<(), Failure>;

    fn activity(_: &Value) -> Activity {
        Activity::Idle
    }

    /// An error is a refusal, to follow "Cannot create it: ".
    fn creation(&self, target: &Target<'_>, plan: &mut Plan) -> Result<Vec<Step>, String>;

    fn updates(&self, target: &Target<'_>, plan: &mut Plan) -> Result<Vec<Step>, String>;

    fn removal(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        Ok(vec![target.deletion()])
    }

    /// Asked of a resource that is idle.
    fn readiness(&self, _: &Target<'_>) -> Verdict {
        Verdict::Done
    }
}

/// The resource that an entry names.
pub(crate) struct Target<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) collection: Collection,
    pub(crate) name: &'a str,
    /// Null if there is none.
    pub(crate) found: &'a Value,
}

impl<'a> Target<'a> {
    pub(crate) fn of(
        name: &'a str,
        options: &impl ResourceOptions,
        snapshot: &'a Snapshot,
    ) -> Self {
        let collection = options.collection(snapshot);
        let found = snapshot.named(&collection, name).first().copied().unwrap_or(&Value::Null);
        Self { snapshot, collection, name, found }
    }

    pub(crate) fn subject(&self) -> String {
        format!("{} {}", self.collection.noun(), self.name)
    }

    pub(crate) fn id(&self) -> &str {
        self.collection.id(self.found)
    }

    pub(crate) fn id_and_name(&self) -> (String, String) {
        match self.id() {
            "" => (NOT_YET_KNOWN.to_owned(), self.name.to_owned()),
            id => (id.to_owned(), self.collection.name(self.found).to_owned()),
        }
    }

    /// A field for the result.
    pub(crate) fn known(&self, field: &str) -> String {
        self.found[field].if_set().unwrap_or_else(|| NOT_YET_KNOWN.to_owned())
    }

    pub(crate) fn path(&self) -> String {
        self.collection.path_of(self.id())
    }

    pub(crate) fn creation(&self, given: View, body: &Value) -> Step {
        let action = format!("create {}", self.subject());
        let request = Request::post(action, self.collection.path(), fields::show(body));
        let write = Write { creates: Some(self.name.to_owned()), ..self.write(request) };
        Step::new(Change::creation(self.subject(), given), write)
    }

    /// A plain update, if there are differences.
    pub(crate) fn update(&self, differences: &[Difference], body: &Value) -> Option<Step> {
        let what = text::all_of(differences.iter().map(|it| it.field));
        let request =
            Request::new(format!("change {what} of {}", self.subject()), Method::PUT, self.path());
        (!differences.is_empty()).then(|| self.step(differences, request.json(fields::show(body))))
    }

    pub(crate) fn step(&self, differences: &[Difference], request: Request) -> Step {
        Step::new(Change::update(self.subject(), differences), self.write(request))
    }

    pub(crate) fn deletion(&self) -> Step {
        let query = if self.collection == Collection::Instances {
            "?delete_data_volumes=false"
        } else {
            ""
        };
        let request =
            Request::new(format!("delete {}", self.subject()), Method::DELETE, self.path() + query);
        Step::new(Change::deletion(self.subject()), self.write(request))
    }

    fn write(&self, request: Request) -> Write {
        Write { request, collection: self.collection.clone(), creates: None, advice: "" }
    }
}

/// Refuses the differences that cannot be made in place.
pub(crate) fn in_place(differences: Vec<Difference>) -> Result<Vec<Difference>, String> {
    match Difference::immutable(&differences) {
        None => Ok(differences),
        Some(changes) => {
            Err(format!("{changes} cannot be done in place. Make another, or leave the option out"))
        }
    }
}

pub(crate) fn observe<'a, M: ResourceOptions + 'a>(
    entries: impl IntoIterator<Item = (&'a str, &'a M)>,
    reader: &Reader,
) -> Result<Snapshot, Failure> {
    let mut snapshot = Snapshot::new(reader);
    for (name, options) in entries {
        options.read(name, reader, &mut snapshot)?;
    }
    Ok(snapshot)
}

/// Each resource's steps go in turn, and the resources side by side.
pub(crate) fn plan<'a, M: ResourceOptions + 'a>(
    entries: impl IntoIterator<Item = (&'a str, &'a M)>,
    snapshot: &'a Snapshot,
) -> Plan {
    let (mut plan, mut subjects) = (Plan::default(), Vec::new());
    for (name, options) in entries {
        let target = Target::of(name, options, snapshot);
        subjects.push(format!("{} {}", target.collection.noun(), target.id_and_name().1));
        if let Some(step) = withdrawal(options, &target) {
            plan.push(step);
            continue;
        }
        let has_namesakes = snapshot.named(&target.collection, name).len() > 1;
        match steps(options, &target, &mut plan) {
            Ok(steps) => {
                let need_not_wait = M::GOES_WHILE_BUSY && options.state() == State::Absent;
                let obstacle = pending::<M>(&target).filter(|_| !need_not_wait);
                plan.queue(obstacle.as_slice(), steps);
            }
            Err(why) if has_namesakes && options.state() == State::Present => {
                plan.refuse_for_now(await_withdrawal::<M>(&target, why));
            }
            Err(refusal) => plan.refuse(refusal),
        }
    }
    plan.refuse_repeats(subjects.into_iter());
    plan
}

fn steps<M: ResourceOptions>(
    options: &M,
    target: &Target<'_>,
    plan: &mut Plan,
) -> Result<Vec<Step>, String> {
    let refusal =
        |verb: &'static str| move |why| format!("Cannot {verb} {}: {why}.", target.subject());
    let found =
        target.snapshot.find(&target.collection, target.name).map_err(refusal("tell which is"))?;
    match (options.state(), found.map(M::activity)) {
        (State::Absent, None | Some(Activity::Leaving)) => Ok(Vec::new()),
        (State::Absent, _) => options.removal(target, plan).map_err(refusal("delete")),
        (State::Present, None) if values::is_id(target.name) => Err(format!(
            "There is no {}. To create one, give a name in place of an id.",
            target.subject()
        )),
        (State::Present, None | Some(Activity::Leaving)) => {
            options.creation(target, plan).map_err(refusal("create"))
        }
        (State::Present, Some(Activity::Broken(why))) => Err(format!(
            "The {} is {why}. Mend the cause, or delete it with state: absent and run again.",
            target.subject(),
        )),
        (State::Present, _) => options.updates(target, plan).map_err(refusal("change")),
    }
}

/// The step that deletes this run's own resource, if another run has created one of that name too.
fn withdrawal<M: ResourceOptions>(options: &M, target: &Target<'_>) -> Option<Step> {
    let Target { snapshot, collection, name, .. } = target;
    let namesakes = snapshot.named(collection, name).into_iter().map(|it| Namesake {
        id: collection.id(it),
        is_own: snapshot.created.contains(collection.id(it)),
        is_leaving: matches!(M::activity(it), Activity::Leaving),
    });
    let duplicate = Duplicate::among(namesakes, Ranking::LowestId)?;
    let own = Target::of(&duplicate.id, options, snapshot);
    Some(duplicate.withdrawal(&target.subject(), own.deletion()))
}

/// Other runs created the duplicates, and they may still be settling which stays.
fn await_withdrawal<M: ResourceOptions>(target: &Target<'_>, why: String) -> Verdict {
    let namesakes = target.snapshot.named(&target.collection, target.name);
    if namesakes
        .into_iter()
        .any(|it| matches!(M::activity(it), Activity::Busy(_) | Activity::Leaving))
    {
        Verdict::Pending(why)
    } else {
        Verdict::Failed { why, grace: 2 * Duplicate::RIVALS_TIME }
    }
}

fn pending<M: ResourceOptions>(target: &Target<'_>) -> Option<Verdict> {
    let what = match Some(target.found).filter(|it| !it.is_null()).map(M::activity)? {
        Activity::Busy(what) => what,
        Activity::Leaving => "being deleted".to_owned(),
        Activity::Idle | Activity::Broken(_) => return None,
    };
    Some(Verdict::Pending(format!("The {} is {what}.", target.subject())))
}

pub(crate) fn assess<'a, M: ResourceOptions + 'a>(
    entries: impl IntoIterator<Item = (&'a str, &'a M)>,
    snapshot: &'a Snapshot,
) -> Vec<Verdict> {
    let verdicts = entries.into_iter().filter_map(|(name, options)| {
        let target = Target::of(name, options, snapshot);
        pending::<M>(&target)
            .or_else(|| (options.state() == State::Present).then(|| options.readiness(&target)))
    });
    verdicts.collect()
}
