//! A fake counter, and a module that raises it by one in each step.

use std::{collections::VecDeque, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message;
use crate::{
    Action, Api, Aside, Change, Changes, Failure, Ledger, Module, Outcome, Plan, Resource, Step,
    Verdict, View, WaitPolicy, Watch, clock, schema::Format,
};

/// The connection options script the counter's behaviour.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Counter {
    value: u32,
    /// How many changes must be awaited before the counter is idle.
    busy: u32,
    /// How long each write keeps it busy.
    busy_after_write: u32,
    /// The outcome of each write, in order. Later writes succeed.
    writes: VecDeque<String>,
    outages: u32,
    /// The counter looks busy until the cache is cleared.
    stale: bool,
    /// Wrong values that reads return. Each clearing of the cache moves on to the next one.
    misreadings: VecDeque<u32>,
}

impl Api for Counter {
    const GROUP: &'static str = "toy";
    const FORMATS: &'static [Format] = &[];
    type Options = Self;
    type Reader = Self;
    type Receipt = ();

    fn connect(script: Self, _: Ledger<()>) -> Result<Self, Failure> {
        Ok(script)
    }

    fn reader(&self) -> &Self {
        self
    }

    fn watch(&mut self) -> Option<&mut dyn Watch> {
        Some(self)
    }

    fn clear_cache(&mut self) {
        self.stale = false;
        self.misreadings.pop_front();
    }
}

impl Watch for Counter {
    #[expect(clippy::disallowed_methods, reason = "it stands for a watch that blocks")]
    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        clock::sleep(limit);
        if self.outages > 0 {
            self.outages -= 1;
            return Err(Failure::transient("The counter is down."));
        }
        self.busy = self.busy.saturating_sub(1);
        Ok(true)
    }
}

struct Increment;

impl Action<Counter> for Increment {
    fn apply(&self, counter: &mut Counter) -> Outcome {
        assert_eq!(counter.busy, 0, "a step was taken out of turn");
        let (raised, outcome) = match counter.writes.pop_front().as_deref() {
            Some("raced") => (1, Outcome::Raced),
            Some("raced in vain") => (0, Outcome::Raced),
            Some("undone") => (0, Outcome::Applied),
            Some("refused") => (0, Outcome::Failed(Failure::new("No."))),
            Some("cut off") => (1, Outcome::FailedPartway(Failure::new("Cut off."))),
            Some(other) => panic!("{other}"),
            None => (1, Outcome::Applied),
        };
        counter.value += raised;
        counter.busy = counter.busy_after_write;
        outcome
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Raise {
    to: u32,
    no_wait: bool,
    timeout_ms: Option<u64>,
    /// Treats a busy counter as a failure, with this grace period.
    grace_ms: Option<u64>,
    needs: Option<String>,
    /// Treats a busy counter as a temporary refusal, instead of holding the steps.
    refuses_for_now: bool,
    /// Verifies the counter by raising it this far.
    try_to: Option<u32>,
    /// Steps up to this value count as protecting data.
    protect_to: u32,
}

#[derive(Serialize, JsonSchema)]
struct Raised {
    seen: u32,
}

impl Module for Raise {
    const NAME: &'static str = "raise";
    const EXAMPLES: &'static str = "";
}

impl Resource for Raise {
    type Api = Counter;
    type Output = Raised;
    type Observed = (u32, bool);
    type Action = Increment;

    fn observe(&self, counter: &Counter) -> Result<(u32, bool), Failure> {
        let value = counter.misreadings.front().unwrap_or(&counter.value);
        Ok((*value, counter.busy > 0 || counter.stale))
    }

    fn plan(&self, &(value, busy): &(u32, bool)) -> Plan<Increment> {
        let view = |value: u32| View::from_iter([("to".to_owned(), value.into())]);
        let mut plan = Plan::default();
        plan.warn("Mind the counter.".to_owned());
        if value > self.to {
            plan.refuse(format!("It cannot go down from {value}."));
        }
        if let Some(missing) = &self.needs {
            plan.needs(missing.clone());
        }
        if busy && self.refuses_for_now {
            plan.refuse_for_now(Verdict::Pending("It is taken.".to_owned()));
        }
        let step_from = |from| {
            let change = Change { subject: "it".into(), before: view(from), after: view(from + 1) };
            Step::new(change, Increment)
        };
        if value < self.protect_to {
            let saved = Verdict::DoneWithWarning("It is safe now.".to_owned());
            plan.protect(step_from(value).with_consequence(saved));
        }
        for from in value.max(self.protect_to)..self.to {
            let step = step_from(from);
            plan.push(if busy && !self.refuses_for_now {
                step.held("It is busy.".to_owned())
            } else {
                step
            });
            plan.next_stage();
        }
        plan
    }

    fn assess(&self, &(_, busy): &(u32, bool)) -> Vec<Verdict> {
        let why = "It is settling.".to_owned();
        vec![match (busy, self.grace_ms) {
            (false, _) => Verdict::Done,
            (true, None) => Verdict::Pending(why),
            (true, Some(grace)) => Verdict::Failed { why, grace: Duration::from_millis(grace) },
        }]
    }

    fn report(&self, &(seen, _): &(u32, bool), _: &Changes) -> Raised {
        Raised { seen }
    }

    fn wait_policy(&self) -> WaitPolicy {
        let timeout = Duration::from_millis(self.timeout_ms.unwrap_or(60_000));
        WaitPolicy { until_usable: !self.no_wait, timeout }
    }

    fn verify(&self, _: &(u32, bool), aside: &mut Aside<'_, Counter>) -> Result<(), Failure> {
        self.try_to.map_or(Ok(()), |to| aside.converge(&Self { to, ..Self::default() }))
    }
}

fn invoke(options: Value, check_mode: bool) -> Value {
    super::invoke::<Raise>(options, check_mode)
}

fn run(options: Value) -> Value {
    invoke(options, false)
}

#[test]
fn dependent_steps_are_taken_in_turn_and_all_predicted() {
    let options = json!({"to": 3, "busy": 2, "busy_after_write": 2});
    let (predicted, real) = (invoke(options.clone(), true), run(options));
    assert_eq!((&predicted["seen"], &real["seen"]), (&json!(0), &json!(3)));
    assert_eq!(real["diff"].as_array().unwrap().len(), 3);
    for key in ["changed", "diff", "warnings"] {
        assert_eq!(predicted[key], real[key]);
    }
}

#[test]
fn a_held_step_is_waited_for_even_without_wait() {
    assert_eq!(run(json!({"to": 1, "busy": 3, "no_wait": true}))["seen"], 1);
}

#[test]
fn a_refusal_is_the_same_in_check_mode_and_has_no_warnings() {
    let options = json!({"to": 1, "value": 2});
    let expected = json!({"changed": false, "failed": true, "msg": "It cannot go down from 2."});
    assert_eq!((invoke(options.clone(), true), run(options)), (expected.clone(), expected));
}

#[test]
fn a_temporary_refusal_delays_the_first_write_and_fails_check_mode() {
    let options = json!({"to": 1, "busy": 3, "refuses_for_now": true, "no_wait": true});
    assert_eq!(message(&invoke(options.clone(), true)), "It is taken.");
    assert_eq!(run(options)["seen"], 1);
}

#[test]
fn a_refusal_stands_once_a_fresh_read_repeats_it() {
    for check_mode in [true, false] {
        let after = |misread: &[u32]| invoke(json!({"to": 1, "misreadings": misread}), check_mode);
        assert_eq!(after(&[2, 3])["failed"], Value::Null);
        assert_eq!(message(&after(&[2, 3, 3])), "It cannot go down from 3.");
        assert_eq!(message(&after(&[2, 3, 4, 5, 6])), "It cannot go down from 5.");
    }
}

#[test]
fn something_missing_stops_only_a_real_run() {
    let options = json!({"to": 1, "needs": "There is no dial."});
    let predicted = invoke(options.clone(), true);
    assert_eq!((&predicted["changed"], &predicted["failed"]), (&json!(true), &Value::Null));
    assert!(predicted["warnings"].to_string().contains("There is no dial."));
    assert_eq!(run(options), json!({"changed": false, "failed": true, "msg": "There is no dial."}));
}

#[test]
fn a_lost_race_is_no_change() {
    let result = run(json!({"to": 1, "writes": ["raced"]}));
    assert_eq!((&result["changed"], &result["seen"]), (&json!(false), &json!(1)));
}

#[test]
fn writes_are_bounded() {
    for writes in [vec!["undone"; 3], vec!["raced in vain"; 100]] {
        assert!(message(&run(json!({"to": 1, "writes": writes}))).contains("does not persist"));
    }
}

#[test]
fn a_failure_says_whether_anything_was_written() {
    for (writes, changed) in
        [(&["refused"][..], false), (&["undone", "refused"], true), (&["cut off"], true)]
    {
        let result = run(json!({"to": 2, "writes": writes}));
        assert_eq!((&result["failed"], &result["changed"]), (&json!(true), &json!(changed)));
    }
}

#[test]
fn a_panic_is_a_failed_result_that_remembers_the_writes() {
    run(json!({"to": 1}));
    // tests/core has a real panic, in a binary with the hook.
    let result = crate::crash::result("counter", "panicked: the dial came off");
    assert!(message(&result).contains("the dial came off"));
    assert_eq!(result["changed"], true);
}

#[test]
fn a_wait_applies_when_nothing_changed_and_says_what_it_waited_for() {
    let result = run(json!({"busy": 1, "timeout_ms": 0}));
    assert_eq!(message(&result), "Stopped waiting after 0 s (wait_timeout). It is settling.");
    assert_eq!(run(json!({"busy": 1, "timeout_ms": 0, "no_wait": true}))["failed"], Value::Null);
}

#[test]
fn a_failure_may_clear_within_its_grace_period() {
    assert_eq!(run(json!({"busy": 5, "grace_ms": 60_000}))["failed"], Value::Null);
    assert_eq!(message(&run(json!({"busy": 5, "grace_ms": 0}))), "It is settling.");
    assert_eq!(message(&run(json!({"busy": u32::MAX, "grace_ms": 5}))), "It is settling.");
}

#[test]
fn a_failure_is_confirmed_by_a_fresh_read() {
    assert_eq!(run(json!({"stale": true, "grace_ms": 0}))["failed"], Value::Null);
}

#[test]
fn a_wait_outlasts_an_outage_or_names_it() {
    assert_eq!(run(json!({"busy": 1, "outages": 5}))["failed"], Value::Null);
    let result = run(json!({"busy": 1, "outages": u32::MAX, "timeout_ms": 200}));
    assert!(message(&result).ends_with("That status may be out of date. The counter is down."));
}

#[test]
fn a_verification_can_fail_the_run_but_is_no_change_and_no_part_of_check_mode() {
    assert_eq!(run(json!({"try_to": 2}))["changed"], false);
    let failing = json!({"try_to": 2, "writes": ["undone", "refused"]});
    let result = run(failing.clone());
    assert_eq!((message(&result), &result["changed"]), ("No.", &json!(false)));
    assert_eq!(invoke(failing, true)["failed"], Value::Null);
}

#[test]
fn a_protection_is_taken_although_the_rest_is_refused() {
    let options = json!({"value": 1, "protect_to": 2, "to": 0});
    for result in [invoke(options.clone(), true), run(options)] {
        assert!(message(&result).starts_with("It cannot go down"));
        assert_eq!(
            (&result["changed"], &result["diff"]["after"]),
            (&json!(true), &json!({"to": 2}))
        );
        assert_eq!(result["warnings"], json!(["It is safe now."]));
    }
}

#[test]
fn a_run_that_fails_with_steps_left_does_not_report_them_as_taken() {
    assert_eq!(run(json!({"to": 1, "busy": 1, "timeout_ms": 0}))["seen"], Value::Null);
    assert_eq!(run(json!({"busy": 1, "timeout_ms": 0}))["seen"], 0);
}
