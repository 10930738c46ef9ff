//! What a shared library and its isolates cost, and what a position-independent executable does.

use std::process::Command;

use crate::measure::checked_race;
use crate::table::{Figure, row};
use crate::{Bench, Result, START_UPS_PER_ROUND, size};

impl Bench<'_> {
    pub(crate) fn isolates(&self) -> Result<()> {
        let files = ["Hello.java", "isolates/Trivial.java", "isolates/host.c"];
        files.into_iter().try_for_each(|file| self.copy(&self.arguments.sources.join(file)))?;
        for line in ["-o fixed Hello.java", "-o moving --pie Hello.java", "--shared Trivial.java"] {
            self.goblet("build")?.args(line.split(' ')).run()?;
        }
        let compiled = Command::new("cc").args(["-O2", "-o", "host", "host.c", "-ldl"]).current_dir(self.work).status();
        if !compiled.is_ok_and(|status| status.success()) {
            return Err("cannot compile host.c: it needs a `cc`".into());
        }
        let host = |arguments: &[&str]| -> Result<Vec<f64>> {
            let output = self.command(self.work.join("host")).args(arguments).command.output()?;
            let printed = output.status.success().then_some(output.stdout).ok_or("the library's host has failed")?;
            Ok(String::from_utf8(printed)?.split(' ').map(str::parse).collect::<std::result::Result<_, _>>()?)
        };

        let [mut fixed, mut moving] = ["fixed", "moving"].map(|name| self.command(self.work.join(name)));
        let (mut starts, mut runs) = (Vec::new(), Vec::new());
        checked_race(0, &mut [&mut fixed, &mut moving])?;
        for _ in 0..self.arguments.rounds {
            for _ in 0..START_UPS_PER_ROUND {
                fixed.run().and_then(|()| moving.run())?;
                starts.extend(host(&[])?);
            }
            runs.push(host(&["all"])?);
        }
        let time = |column: usize| Figure::of_seconds(runs.iter().map(|run| run[column]).collect());
        let bytes = |column: usize| Figure::Bytes(runs.iter().map(|run| run[column] as u64).max().unwrap_or(0));
        let hello = [("hello world's whole run", Figure::time(&fixed))];
        row("Hello world with `--pie`", Figure::time(&moving), &[("without", Figure::time(&fixed))]);
        row("Loading a library, a first isolate and a first call", Figure::of_seconds(starts), &hello);
        row("Another isolate, a call and its tear-down", time(3), &hello);
        row("A call of a trivial entry point", time(1), &[("C through a pointer", time(2))]);
        row("Memory after 10,000 isolates", bytes(5), &[("after 1,000", bytes(4))]);
        row("Memory of 100 live isolates", bytes(6), &[]);
        row("A trivial library, file", size(&self.work.join("libtrivial.so"))?, &[]);
        Ok(())
    }
}
