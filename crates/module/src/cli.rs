//! The command line, used both by Ansible and from a shell.

use std::{
    env,
    ffi::OsString,
    fmt::Display,
    io::{self, IsTerminal, Write},
    panic,
    path::{Path, PathBuf},
    process::{self, ExitCode},
};

use clap::{ArgAction, Command, CommandFactory, FromArgMatches, Parser};

use crate::{
    Executable, Failure,
    args::{self, Invocation},
    caller, console, crash, input,
    journal::Journal,
    play, resolver,
    schema::Spec,
    text, vault,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Parser)]
#[command(version = VERSION)]
struct Cli {
    /// A file with the module's options as a JSON object; standard input if omitted or "-"
    #[arg(value_name = "ARGS_FILE")]
    file: Option<PathBuf>,
    /// Predict the changes without making them
    #[arg(long)]
    check: bool,
    /// Add the changed fields to the result
    #[arg(long)]
    diff: bool,
    /// Log to standard error: -vvv shows each request
    #[arg(short, action = ArgAction::Count)]
    verbose: u8,
    /// Print the JSON Schema of the options
    #[arg(long)]
    schema: bool,
}

impl Executable {
    /// The `main` of a module's own binary.
    pub fn main(&self) -> ExitCode {
        self.main_with(env::args_os())
    }

    fn main_with(&self, words: impl Iterator<Item = OsString>) -> ExitCode {
        resolver::use_built_in_services();
        let parsed = self.command().try_get_matches_from(words);
        let cli = match parsed.and_then(|matches| Cli::from_arg_matches(&matches)) {
            Ok(cli) => cli,
            Err(error) if error.kind() == clap::error::ErrorKind::DisplayHelp => {
                return print(self.help(), ExitCode::SUCCESS);
            }
            Err(error) => error.exit(),
        };
        if cli.schema {
            return print(format_args!("{:#}", self.args_schema()), ExitCode::SUCCESS);
        }
        if cli.file.is_none() && io::stdin().is_terminal() {
            return print(self.help(), ExitCode::FAILURE);
        }

        // Neither needs the arguments, which the caller may still be preparing.
        args::warm_up();
        let schema = self.args_schema();
        let result = match cli.invocation() {
            Ok(invocation) => {
                if !invocation.no_log {
                    console::start(invocation.verbosity);
                }
                let name = self.name;
                panic::set_hook(Box::new(move |panic| {
                    print(console::JsonLine(&crash::result(name, panic)), ExitCode::FAILURE);
                    process::exit(1)
                }));
                caller::exit_when_gone();
                self.run(invocation, &schema)
            }
            Err(failure) => Journal::default().into_result(Err(failure)),
        };
        let code = if result["failed"] == true { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        print(console::JsonLine(&result), code)
    }

    fn command(&self) -> Command {
        Cli::command().name(self.name).bin_name(self.name)
    }

    fn help(&self) -> String {
        let schema = self.args_schema();
        let spec = Spec::new(&schema);
        let options: Vec<&str> = spec.options().map(|(name, _)| name).collect();
        let more = format!(
            "Module options: {}.\n\nDocumentation: ansible-doc slipway.infra.{}",
            options.join(", "),
            self.name,
        );
        let summary = spec.paragraphs().into_iter().next().unwrap_or_default();
        self.command().about(summary).after_help(more).render_help().to_string()
    }
}

impl Cli {
    fn invocation(&self) -> Result<Invocation, Failure> {
        let (source, text) = match self.file.as_deref().filter(|file| *file != Path::new("-")) {
            Some(file) => (file.display().to_string(), input::file(file)),
            None => ("standard input".to_owned(), input::text(io::stdin())),
        };
        let unreadable = |cause: String| {
            Failure::new(format!("Cannot read the arguments from {source}: {cause}."))
        };
        let text = text.map_err(|error| unreadable(error.to_string()))?;
        let mut invocation = Invocation::parse(&text).map_err(unreadable)?;
        vault::take_files_from(&mut invocation.options);
        play::take_from(&mut invocation.options)?;
        invocation.check_mode |= self.check;
        invocation.diff |= self.diff;
        invocation.verbosity = invocation.verbosity.max(self.verbose.into());
        Ok(invocation)
    }
}

/// The `main` of the combined binary. It picks the module from its own file name (`slipway_pvc`,
/// after any prefix that Ansible adds to a copy), or otherwise from its first argument.
pub fn dispatch(modules: &[Executable]) -> ExitCode {
    let mut words = env::args_os().peekable();
    let own_path = PathBuf::from(words.peek().cloned().unwrap_or_default());
    let own_name = own_path.file_name().unwrap_or_default().to_string_lossy();
    let find = |name: &str| modules.iter().find(|module| module.name == name);

    if let Some(module) = own_name.rsplit_once("slipway_").and_then(|(_, name)| find(name)) {
        return module.main_with(words);
    }
    words.next();
    if let Some(module) = words.peek().and_then(|word| find(word.to_str()?)) {
        return module.main_with(words);
    }
    let names = text::one_of(modules.iter().map(|module| module.name));
    Command::new("slipway")
        .version(VERSION)
        .about(format!("Runs a module of slipway.infra: {names}"))
        .override_usage("slipway <MODULE> [OPTIONS] [ARGS_FILE]")
        .arg_required_else_help(true)
        .get_matches();
    ExitCode::FAILURE
}

fn print(text: impl Display, code: ExitCode) -> ExitCode {
    let mut stdout = io::BufWriter::new(io::stdout());
    writeln!(stdout, "{text}").and_then(|()| stdout.flush()).map_or(ExitCode::FAILURE, |()| code)
}
