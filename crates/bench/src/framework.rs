//! The start of a Spring Boot application with a database, built in the two ways that need no training.

use std::path::absolute;

use crate::measure::Contender;
use crate::table::{Figure, row};
use crate::trained::Served;
use crate::{Bench, Result, size};

/// Where Maven leaves the fat jar, and with `-Pnative` the executable.
const JAR: &str = "store/target/store-1.0.jar";
const NATIVE: &str = "store/target/store";

impl Bench<'_> {
    pub(crate) fn framework(&self) -> Result<()> {
        let project = absolute(self.arguments.sources.join("../compatibility/native-image/spring"))?;
        self.command("/bin/cp").args(["-r".as_ref(), project.as_path(), "store".as_ref()]).run()?;
        self.goblet("home")?.args(["home"]).run()?;
        self.maven(&["package"]).run()?;
        std::fs::rename(self.work.join(JAR), self.work.join("store.jar"))?;
        let mut build = self.goblet("build")?.args(["-o", "fat", "store.jar"]);
        build.run()?;
        let mut native_build = self.maven(&["-Pnative", "native:compile"]);
        native_build.run()?;

        let mut runs: [Vec<Served>; 3] = Default::default();
        for _ in 0..self.arguments.rounds {
            runs[0].push(self.serve(self.command(self.jdk.tool("java")).args(["-jar", "store.jar"]))?);
            runs[1].push(self.serve(self.command(self.work.join("fat")))?);
            runs[2].push(self.serve(self.command(self.work.join(NATIVE)))?);
        }
        let [java, fat, native] = &runs;
        for (name, runs, file, build) in [("fat jar", fat, "fat", build), ("`-Pnative`", native, NATIVE, native_build)]
        {
            let what = |figure: &str| format!("Spring Data JPA, {name}, {figure}");
            row(&what("to the first response"), Served::time(runs), &[("`java`", Served::time(java))]);
            row(&what("memory until then"), Served::memory(runs), &[("`java`", Served::memory(java))]);
            row(&what("file"), size(&self.work.join(file))?, &[]);
            row(&what("build"), Figure::time(&build), &[]);
        }
        Ok(())
    }

    /// Maven needs the user's settings, so it gets this process's environment.
    fn maven(&self, goals: &[&str]) -> Contender {
        let mut maven = self.command("mvn").args(["--batch-mode", "--strict-checksums", "--file", "store"]).args(goals);
        maven.command.envs(std::env::vars_os()).env("JAVA_HOME", self.jdk.home());
        maven.command.env("GRAALVM_HOME", self.work.join("home")).env("XDG_CACHE_HOME", self.work.join("cache"));
        maven
    }
}
