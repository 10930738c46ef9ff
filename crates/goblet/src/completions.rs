//! `goblet completions`.

use clap::{Arg, Command, ValueEnum, ValueHint};
use clap_complete::{generate, shells};

pub(crate) const HELP: &str = "\
Examples:
  source <(goblet completions bash)
  goblet completions zsh > ~/.zfunc/_goblet
  goblet completions fish > ~/.config/fish/completions/goblet.fish";

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub(crate) fn print(shell: Shell, command: Command) -> classpath::Result<()> {
    // The parser never sees `java`'s command line, most of whose words are files.
    let words = Arg::new("words").num_args(0..).allow_hyphen_values(true).value_hint(ValueHint::AnyPath);
    let command = command.mut_subcommand("run", |run| run.arg(words));
    let command =
        &mut command.mut_subcommand("build", |build| build.mut_arg("program", |it| it.value_hint(ValueHint::AnyPath)));
    let mut script = Vec::new();
    match shell {
        Shell::Bash => generate(shells::Bash, command, "goblet", &mut script),
        Shell::Zsh => generate(shells::Zsh, command, "goblet", &mut script),
        Shell::Fish => generate(shells::Fish, command, "goblet", &mut script),
    }
    crate::inspect::print(script)
}
