//! How soon Truffle languages start and get fast, as executables with a context from their build.

use std::fs;
use std::path::{Path, absolute};

use super::{QUIET, Suite, lines, measure};
use crate::measure::{Contender, checked_race};
use crate::table::{self, Figure};
use crate::{Bench, Result};

const PREINITIALIZE: &str = "-Dpolyglot.image-build-time.PreinitializeContexts";
const TYPESCRIPT: &str = "typescript";
/// With its first run, which the launcher does not count, TypeScript has had about 30 s.
const WARM_MILLIS: u32 = 24_000;

impl Bench<'_> {
    pub(crate) fn warm_up(&self) -> Result<()> {
        let [_, graal_js] = self.suites()?;
        let launcher = absolute(self.arguments.sources.join("../compatibility/Polyglot.java"))?;
        let truffle = absolute(self.arguments.inputs.join("truffle/*"))?;
        self.command(self.jdk.tool("javac"))
            .args([Path::new("-cp"), &truffle, Path::new("-d")])
            .args(["launchers"])
            .args([launcher])
            .run()?;
        table::heading();
        let node = self.on_path("node", &["-p", "process.execPath"])?;
        self.first_line(("GraalJS", "js", "graaljs"), "console.log('hello')", ("`node`", &node))?;
        let python = self.on_path("python3", &["-c", "import sys; print(sys.executable)"])?;
        self.first_line(("GraalPy", "python", "graalpy"), "print('hello')", ("CPython", &python))?;
        self.typescript(&graal_js)
    }

    /// Asks a program where it is, since a version manager's script on the path would take longer than it does.
    fn on_path(&self, name: &str, question: &[&str]) -> Result<String> {
        let mut program = self.command(name).args(question);
        program.command.envs(std::env::vars_os());
        lines(program)?.pop().ok_or_else(|| format!("{name} does not say where it is").into())
    }

    fn first_line(&self, (title, id, jars): (&str, &str, &str), text: &str, peer: (&str, &str)) -> Result<()> {
        let (executable, script) = (self.work.join(jars), self.work.join(format!("hello.{id}")));
        fs::write(&script, text)?;
        let class_path = format!("launchers:{}", absolute(self.arguments.inputs.join(jars).join("*"))?.display());
        let cache = format!("-Dpolyglot.engine.userResourceCache={}", self.work.join("resources").display());
        let options = [format!("{PREINITIALIZE}={id}"), cache, "-cp".into(), class_path, "Polyglot".into()];
        self.goblet("build")?.args([Path::new("-o"), &executable]).args(QUIET).args(options).run()?;
        let mut own = self.command(&executable).args([id]).args([&script]);
        // Without `site`, CPython is as fast whatever is installed in it.
        let mut other = self.command(peer.1).args((id == "python").then_some("-S")).args([&script]);
        checked_race(30, &mut [&mut other, &mut own])?;
        table::row(&format!("{title}'s first line"), Figure::time(&own), &[(peer.0, Figure::time(&other))]);
        Ok(())
    }

    fn typescript(&self, suite: &Suite) -> Result<()> {
        let build = |name: &str, options: &[&str]| -> Result<_> {
            let executable = self.work.join(name);
            let build = self.goblet("build")?.args([Path::new("-o"), &executable]).args(QUIET).args(options);
            build.args([format!("{PREINITIALIZE}=js")]).args(&suite.program).run()?;
            Ok(move || self.command(&executable).args(&suite.arguments))
        };
        let plain = build("plain", &[])?;
        // The training is another program than the one that is measured.
        let mut training = plain().args(["all", "200", "0"]);
        training.command.env("GOBLET_OPTS", "-XX:RecordProfile=js.profile");
        training.run()?;
        let trained = build("trained", &["--profile", "js.profile"])?;

        let mut first = [self.reference(suite), plain(), trained()].map(|it| it.args([TYPESCRIPT]));
        checked_race(5, &mut first.each_mut())?;
        let warm = |launcher: Contender| -> Result<_> {
            let micros = measure("TypeScript", launcher, &[TYPESCRIPT.into()], WARM_MILLIS)?.samples[0].micros;
            Ok(Figure::of_seconds(vec![micros / 1e6]))
        };
        let node = warm(self.reference(suite))?;
        for (index, (kind, launcher)) in [("", plain()), (", trained", trained())].into_iter().enumerate() {
            let peer = [("`node`", Figure::time(&first[0]))];
            table::row(&format!("TypeScript's first run{kind}"), Figure::time(&first[1 + index]), &peer);
            table::row(&format!("TypeScript after 30 s{kind}"), warm(launcher)?, &[("`node`", node)]);
        }
        Ok(())
    }
}
