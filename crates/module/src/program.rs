//! A type-erased module or role, which can be run, listed or documented.

use std::panic::{self, AssertUnwindSafe};

use schemars::JsonSchema;
use serde_json::Value;

use crate::{
    Api, Failure, Module, Query, Resource,
    args::{self, Invocation},
    driver::Session,
    journal::Journal,
    schema,
};

/// Declares a crate's modules, one per line: `resource` or `query`, then the file and the struct.
#[macro_export]
macro_rules! modules {
    ($($kind:ident $file:ident::$module:ident;)+) => {
        $(pub(crate) mod $file;)+

        pub const MODULES: &[$crate::Program] = &[$($crate::Program::$kind::<$file::$module>()),+];
    };
}

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    pub group: &'static str,
    pub examples: &'static str,
    pub writes: bool,
    pub args_schema: fn() -> Value,
    /// The part of `args_schema` that every module of the group shares.
    pub connection_schema: fn() -> Value,
    pub output_schema: fn() -> Value,
    check_args: fn(Value) -> Result<(), Failure>,
    body: Body,
}

type Body = fn(Invocation, &mut Journal) -> Result<(), Failure>;

impl Program {
    pub const fn resource<R: Module + Resource>() -> Self {
        Self::new::<R, R::Api, R::Output>(R::WRITES, |invocation, journal| {
            let (resource, mut session) = start::<R, R::Api>(invocation.options, journal)?;
            session.drive(&resource, invocation.check_mode, journal)
        })
    }

    pub const fn query<Q: Module + Query>() -> Self {
        Self::new::<Q, Q::Api, Q::Output>(false, |invocation, journal| {
            let (query, mut session) = start::<Q, Q::Api>(invocation.options, journal)?;
            journal.set_output(session.answer(&query)?);
            Ok(())
        })
    }

    const fn new<M: Module, A: Api, Output: JsonSchema>(writes: bool, body: Body) -> Self {
        Self {
            name: M::NAME,
            group: A::GROUP,
            examples: M::EXAMPLES,
            writes,
            args_schema: args_schema::<M, A>,
            connection_schema: schema::of_args::<A::Options>,
            output_schema: schema::of_output::<Output>,
            check_args: |options| read_args::<M, A>(options, &mut Journal::default()).map(drop),
            body,
        }
    }

    /// Validates the options as the module would, without connecting to anything.
    pub fn check_args(&self, options: Value) -> Result<(), Failure> {
        (self.check_args)(options)
    }

    /// Runs the module and returns its result for Ansible, even if it fails or panics.
    pub(crate) fn run(&self, invocation: Invocation) -> Value {
        let role = invocation.role.clone();
        let mut journal = Journal::default();
        journal.changes.are_shown = invocation.diff;
        let body = AssertUnwindSafe(|| (self.body)(invocation, &mut journal));
        let ending = panic::catch_unwind(body).unwrap_or_else(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
            Err(Failure::new(format!(
                "The {} module stopped on a bug of its own: {}. It is safe to run again. Please \
                 report it, with the output of -vvv.",
                self.name,
                cause.unwrap_or("no cause was given"),
            )))
        });
        let ending = ending.map_err(|failure| match role {
            Some(role) => self.with_variable_names(&failure, &role),
            None => failure,
        });
        journal.into_result(ending)
    }

    /// Adds the role's prefix to each line that starts with an option, so it names
    /// the role variable.
    fn with_variable_names(&self, failure: &Failure, role: &str) -> Failure {
        let (schema, message) = ((self.args_schema)(), failure.to_string());
        let lines = message.lines().map(|line| match line.split_once([':', '.', '[']) {
            Some((word, _)) if schema["properties"].get(word).is_some() => format!("{role}_{line}"),
            _ => line.to_owned(),
        });
        Failure::new(lines.collect::<Vec<_>>().join("\n"))
    }
}

/// A role whose variables are declared by a struct, as a module's options are.
#[derive(Clone, Copy)]
pub struct Role {
    pub name: &'static str,
    pub variables_schema: fn() -> Value,
    pub connection_schema: fn() -> Value,
    /// The module that turns the role's variables into the arguments of its tasks, if there is one.
    pub plan: Option<Program>,
}

impl Role {
    /// The role's variables are the fields of `V` and the connection options of `A`, each prefixed
    /// with the role's name.
    pub const fn new<V: JsonSchema, A: Api>(name: &'static str) -> Self {
        Self {
            name,
            variables_schema: args_schema::<V, A>,
            connection_schema: schema::of_args::<A::Options>,
            plan: None,
        }
    }

    /// A role that works on the play's hosts, and so has no connection options.
    pub const fn on_hosts<V: JsonSchema>(name: &'static str) -> Self {
        let variables_schema = schema::of_args::<V>;
        Self { name, variables_schema, connection_schema: Value::default, plan: None }
    }

    pub const fn planned_by(self, module: Program) -> Self {
        Self { plan: Some(module), ..self }
    }
}

fn args_schema<Own: JsonSchema, A: Api>() -> Value {
    schema::joined(schema::of_args::<Own>(), &schema::of_args::<A::Options>())
}

fn read_args<M: Module, A: Api>(
    options: Value,
    journal: &mut Journal,
) -> Result<(M, A::Options), Failure> {
    let schema = args_schema::<M, A>();
    let options = args::read(options, &schema, A::FORMATS, &mut journal.warnings)?;
    let module: M = args::typed(&options)?;
    module.check()?;
    Ok((module, args::typed(&options)?))
}

fn start<M: Module, A: Api>(
    options: Value,
    journal: &mut Journal,
) -> Result<(M, Session<A>), Failure> {
    let (module, connection) = read_args::<M, A>(options, journal)?;
    journal.output_is_unmasked = M::RETURNS_ARGUMENTS;
    Ok((module, Session::connect(connection)?))
}
