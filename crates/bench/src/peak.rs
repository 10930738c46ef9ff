//! Warm speed on the workloads of `Workloads.java`, under `goblet run` and as an untrained executable.

use std::process::Command;

use crate::{Bench, Result};

/// Milliseconds of processor time to warm up, and to measure.
const DURATIONS: [&str; 2] = ["3000", "1500"];

impl Bench<'_> {
    pub(crate) fn peak(&self) -> Result<()> {
        self.copy(&self.arguments.sources.join("Workloads.java"))?;
        self.command(self.jdk.tool("javac")).args(["-d", "workloads", "Workloads.java"]).run()?;
        let program = ["-cp", "workloads", "Workloads"];
        let goblet = |verb| -> Result<_> {
            let mut goblet = self.command(std::path::absolute(&self.arguments.goblet)?).args([verb]);
            goblet.command.env("JAVA_HOME", self.jdk.home()).env("XDG_CACHE_HOME", self.work.join("cache"));
            Ok(goblet)
        };
        goblet("build")?.args(["-o", "everyday"]).args(program).run()?;
        let contenders = || -> Result<_> {
            let java = self.command(self.jdk.tool("java")).args(["-XX:+UseSerialGC"]).args(program);
            Ok([java, goblet("run")?.args(program), self.command(self.work.join("everyday"))].map(|it| it.command))
        };

        println!("\n| Workload | `java -XX:+UseSerialGC` | `goblet run` | Executable |\n|---|---|---|---|");
        let names = output(&mut contenders()?[1])?;
        let mut logarithms = [0.0; 2];
        for name in names.lines() {
            let [java, run, built] = contenders()?.map(|mut command| measure(command.arg(name).args(DURATIONS)));
            let (expected, time) = java?;
            print!("| {name} | {time} µs |");
            for (logarithm, own) in logarithms.iter_mut().zip([run?, built?]) {
                if own.0 != expected {
                    return Err(format!("{name} gives {} under goblet, and {expected} under `java`", own.0).into());
                }
                *logarithm += (own.1 / time).ln();
                print!(" {:.2} |", own.1 / time);
            }
            println!();
        }
        let [run, built] = logarithms.map(|sum| (sum / names.lines().count() as f64).exp());
        println!("| Geometric mean | | {run:.2} | {built:.2} |");
        Ok(())
    }
}

/// The workload's result, and the microseconds of one run by the clock.
fn measure(command: &mut Command) -> Result<(String, f64)> {
    let line = output(command)?;
    let [_, result, time, _] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(format!("{command:?} printed `{line}`").into());
    };
    Ok((result.to_owned(), time.parse()?))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
