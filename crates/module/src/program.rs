//! A type-erased module or role, which can be listed, documented or made executable.

use schemars::JsonSchema;
use serde_json::Value;

use crate::{
    Api, Failure, Module, Query, Resource, args,
    driver::Session,
    executable::{Body, Executable},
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
    check_args: fn(Value, &Value) -> Result<(), Failure>,
    body: Body,
}

impl Program {
    pub const fn resource<R: Module + Resource>() -> Self {
        Self::new::<R, R::Api, R::Output>(R::WRITES, |invocation, schema, journal| {
            let (resource, mut session) = start::<R, R::Api>(invocation.options, schema, journal)?;
            session.drive(&resource, invocation.check_mode, journal)
        })
    }

    pub const fn query<Q: Module + Query>() -> Self {
        Self::new::<Q, Q::Api, Q::Output>(false, |invocation, schema, journal| {
            let (query, mut session) = start::<Q, Q::Api>(invocation.options, schema, journal)?;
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
            check_args: |options, schema| {
                read_args::<M, A>(options, schema, &mut Journal::default()).map(drop)
            },
            body,
        }
    }

    /// Validates the options as the module would, without connecting to anything.
    pub fn check_args(&self, options: Value) -> Result<(), Failure> {
        (self.check_args)(options, &(self.args_schema)())
    }

    /// Takes `args_schema` as JSON. Call it in a constant: the binary then has none of the code
    /// that makes schemas, which is large and slow.
    pub const fn executable(&self, schema: &'static str) -> Executable {
        Executable { name: self.name, schema, body: self.body }
    }

    /// For a module that has no generated schema, as in an example or a test.
    pub fn to_executable(&self) -> Executable {
        self.executable((self.args_schema)().to_string().leak())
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
    schema: &Value,
    journal: &mut Journal,
) -> Result<(M, A::Options), Failure> {
    let options = args::read(options, schema, A::FORMATS, &mut journal.warnings)?;
    let module: M = args::typed(&options)?;
    module.check()?;
    Ok((module, args::typed(&options)?))
}

fn start<M: Module, A: Api>(
    options: Value,
    schema: &Value,
    journal: &mut Journal,
) -> Result<(M, Session<A>), Failure> {
    let (module, connection) = read_args::<M, A>(options, schema, journal)?;
    journal.output_is_unmasked = M::RETURNS_ARGUMENTS;
    Ok((module, Session::connect(connection)?))
}
