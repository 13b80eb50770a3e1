//! A fake cloud-like API that must be polled, and a module that turns its switches on. Writes
//! become visible after a delay.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message;
use crate::{
    Action, Api, Change, Changes, Failure, Ledger, Module, Outcome, Plan, Resource, Step, Verdict,
    View, WaitPolicy, clock, schema::Format,
};

const GRACE: Duration = Duration::from_mins(1);

/// Times are in seconds from the start of the run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Script {
    /// How long a write takes to become visible.
    lag: u64,
    busy_until: u64,
    unsettled_until: u64,
    /// When someone else turns every switch on.
    other_run_at: Option<u64>,
    refused: Option<String>,
}

struct Panel {
    script: Script,
    started: Instant,
    /// Each write that was sent, with its time.
    sent: Vec<(String, Duration)>,
    ledger: Ledger<(String, Duration)>,
}

impl Api for Panel {
    const GROUP: &'static str = "toy";
    const FORMATS: &'static [Format] = &[];
    type Options = Script;
    type Reader = Self;
    /// The switch, and when it will show as on.
    type Receipt = (String, Duration);

    fn connect(script: Script, ledger: Ledger<Self::Receipt>) -> Result<Self, Failure> {
        Ok(Self { script, started: clock::now(), sent: Vec::new(), ledger })
    }

    fn reader(&self) -> &Self {
        self
    }
}

struct TurnOn(String);

impl Action<Panel> for TurnOn {
    fn apply(&self, panel: &mut Panel) -> Outcome<(String, Duration)> {
        let (switch, now) = (self.0.clone(), clock::since(panel.started));
        panel.sent.push((switch.clone(), now));
        let verdict = |why: &str| Verdict::Failed { why: why.to_owned(), grace: GRACE };
        if panel.script.refused.as_ref() == Some(&switch) {
            Outcome::Failed(Failure::new("No."))
        } else if now.as_secs() < panel.script.busy_until {
            Outcome::Deferred { verdict: verdict("It is busy."), may_have_applied: false }
        } else {
            let receipt = Some((switch, now + Duration::from_secs(panel.script.lag)));
            Outcome::Accepted { receipt, until_shown: Some(verdict("It does not show.")) }
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Task {
    switches: Vec<String>,
    delay: u64,
    timeout: Option<u64>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Seen {
    on: Vec<String>,
    /// In milliseconds.
    sent_at: Vec<u128>,
}

impl Module for Task {
    const NAME: &'static str = "switches";
    const EXAMPLES: &'static str = "";
}

impl Resource for Task {
    type Api = Panel;
    type Output = Seen;
    type Observed = Seen;
    type Action = TurnOn;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, panel: &Panel) -> Result<Seen, Failure> {
        let now = clock::since(panel.started);
        if now.as_secs() < panel.script.unsettled_until {
            return Err(Failure::unsettled("It is halfway.", GRACE));
        }
        let receipts = panel.ledger.receipts();
        let is_on = |switch: &&String| {
            panel.script.other_run_at.is_some_and(|at| at <= now.as_secs())
                || receipts.iter().any(|it| it.0 == **switch && it.1 <= now)
        };
        let sent_at = panel.sent.iter().map(|(_, at)| at.as_millis()).collect();
        Ok(Seen { on: self.switches.iter().filter(is_on).cloned().collect(), sent_at })
    }

    /// The switch named `lock` is a bookkeeping step, in its own stage.
    fn plan(&self, seen: &Seen) -> Plan<TurnOn> {
        let mut plan = Plan::default();
        for switch in self.switches.iter().filter(|it| !seen.on.contains(it)) {
            let step =
                Step::new(Change::creation(switch.clone(), View::new()), TurnOn(switch.clone()))
                    .delayed(Duration::from_secs(self.delay), "Another run may do it.".to_owned());
            if switch == "lock" {
                plan.push(step.as_bookkeeping());
                plan.next_stage();
            } else if switch == "duplicate" {
                plan.push(step.as_clean_up());
            } else {
                plan.push(step);
            }
        }
        plan
    }

    fn assess(&self, _: &Seen) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, seen: &Seen, _: &Changes) -> Seen {
        seen.clone()
    }

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy {
            until_usable: false,
            timeout: Duration::from_secs(self.timeout.unwrap_or(3600)),
        }
    }
}

fn run(options: Value) -> Value {
    super::invoke::<Task>(options, false)
}

#[test]
fn a_write_that_shows_late_is_sent_once_and_holds_back_no_other() {
    let result = run(json!({"switches": ["a", "b"], "lag": 50}));
    assert_eq!((&result["on"], &result["sent_at"]), (&json!(["a", "b"]), &json!([0, 0])));
    let result = run(json!({"switches": ["a"], "lag": 70}));
    assert_eq!((message(&result), &result["sent_at"]), ("It does not show.", &json!([0])));
    assert_eq!(result["changed"], true);
}

#[test]
fn a_deferred_write_is_retried_with_backoff_until_its_grace_period_ends() {
    let result = run(json!({"switches": ["a"], "busy_until": 5}));
    let sent_at: Vec<u64> = serde_json::from_value(result["sent_at"].clone()).unwrap();
    let pauses: Vec<_> = sent_at.windows(2).map(|pair| (pair[1] - pair[0]) / 500).collect();
    assert_eq!((&result["on"], pauses), (&json!(["a"]), vec![1, 2, 4, 8]));
    let result = run(json!({"switches": ["a"], "busy_until": 600}));
    assert_eq!((message(&result), &result["changed"]), ("It is busy.", &json!(false)));
}

#[test]
fn a_delayed_step_is_taken_on_time_unless_someone_makes_it_needless() {
    assert_eq!(run(json!({"switches": ["a"], "delay": 30}))["sent_at"], json!([30_000]));
    let result = run(json!({"switches": ["a"], "delay": 30, "other_run_at": 20}));
    assert_eq!((&result["changed"], &result["sent_at"]), (&json!(false), &json!([])));
}

#[test]
fn only_a_short_delay_or_that_of_a_clean_up_outlasts_the_timeout() {
    let result = run(json!({"switches": ["duplicate"], "delay": 300, "timeout": 3}));
    assert_eq!(result["on"], json!(["duplicate"]));
    assert_eq!(run(json!({"switches": ["a"], "delay": 2, "timeout": 0}))["on"], json!(["a"]));
    let result = run(json!({"switches": ["a"], "delay": 30, "timeout": 3}));
    assert_eq!(
        message(&result),
        "Stopped waiting after 3 s (wait_timeout). Another run may do it."
    );
}

#[test]
fn an_unsettled_read_is_repeated_within_its_grace_and_the_timeout() {
    for check_mode in [true, false] {
        let ending = |until, timeout| {
            let options = json!({"switches": ["a"], "unsettled_until": until, "timeout": timeout});
            super::invoke::<Task>(options, check_mode)["msg"].clone()
        };
        assert_eq!((ending(50, 600), ending(5, 0)), (Value::Null, Value::Null));
        assert_eq!(ending(90, 600), "It is halfway.");
        assert_eq!(ending(50, 20), "Stopped waiting after 20 s (wait_timeout). It is halfway.");
    }
}

#[test]
fn a_batch_stops_at_its_first_failure() {
    let result = run(json!({"switches": ["a", "b", "c"], "refused": "b"}));
    assert_eq!((message(&result), &result["diff"]["after_header"]), ("No.", &json!("a")));
}

#[test]
fn bookkeeping_is_a_change_only_if_the_run_fails_right_after_it() {
    for check_mode in [true, false] {
        let result = super::invoke::<Task>(json!({"switches": ["lock", "a"]}), check_mode);
        assert_eq!(result["diff"]["after_header"], "a");
    }
    assert_eq!(run(json!({"switches": ["lock"]}))["changed"], false);
    assert_eq!(run(json!({"switches": ["lock", "a"], "refused": "a"}))["changed"], false);
    assert_eq!(run(json!({"switches": ["lock", "a"], "lag": 90}))["changed"], true);
}
