//! The size of `--closed-world` executables, and what it costs them in time and memory.

use std::path::absolute;

use crate::measure::checked_race;
use crate::table::{Figure, row};
use crate::trained::CLOSURE_TRAINING;
use crate::{Bench, Result, START_UPS_PER_ROUND, size};

impl Bench<'_> {
    pub(crate) fn closed_world(&self) -> Result<()> {
        let (time, memory, rounds) = (Figure::time, Figure::memory, self.arguments.rounds);
        self.copy(&self.arguments.sources.join("Hello.java"))?;
        let [open, closed] = ["open-hello", "closed-hello"].map(|name| self.work.join(name));
        self.goblet("build")?.args(["-o", "open-hello", "Hello.java"]).run()?;
        self.goblet("build")?.args(["-o", "closed-hello", "--closed-world", "Hello.java"]).run()?;
        let (mut peer, mut own) = (self.command(&open), self.command(&closed));
        checked_race(rounds * START_UPS_PER_ROUND, &mut [&mut peer, &mut own])?;
        row("Hello world, closed world, file", size(&closed)?, &[("open world", size(&open)?)]);
        row("Hello world, closed world, start to exit", time(&own), &[("open world", time(&peer))]);

        let inputs = absolute(&self.arguments.inputs)?;
        self.copy(&inputs.join("lodash/core.js"))?;
        self.copy(&inputs.join("lodash/lodash.js"))?;
        let options = ["-o", "closed-closure", "--closed-world", "--train", CLOSURE_TRAINING];
        self.goblet("build")?.args(options).args([inputs.join("google-closure-compiler-java/compiler.jar")]).run()?;
        let files = [inputs.join("google-closure-compiler-linux/compiler"), self.work.join("closed-closure")];
        let job = ["--js", "lodash.js", "--warning_level", "QUIET"];
        let [mut peer, mut own] = files.each_ref().map(|file| self.command(file).args(job));
        checked_race(rounds, &mut [&mut peer, &mut own])?;
        row("Closure, closed world, file", size(&files[1])?, &[("Native Image", size(&files[0])?)]);
        row("Closure on lodash, closed world", time(&own), &[("Native Image", time(&peer))]);
        row("Closure on lodash, closed world, memory", memory(&own), &[("Native Image", memory(&peer))]);
        Ok(())
    }
}
