//! The collector beside G1: the pauses of a cache under steady replacement, and the latency of a service.

use std::fs;
use std::path::{Path, absolute};
use std::process::{Child, Stdio};

use crate::peak::output;
use crate::trained::await_port;
use crate::{Bench, Contender, Result};

const G1: &str = "-XX:+UseG1GC";

/// What each row shows, its maximum heap, and the arguments of `Pauses.java`.
const CACHES: [(&str, &str, &[&str]); 3] = [
    ("200 MB live", "-Xmx1g", &["200", "10", "100000"]),
    ("1,500 MB live", "-Xmx3300m", &["1500", "25", "100000"]),
    ("200 MB live, flat out", "-Xmx1g", &["200", "10"]),
];

const SERVICE_HEAP: &str = "-Xmx512m";

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

impl Bench<'_> {
    pub(crate) fn pauses(&self) -> Result<()> {
        let source = absolute(self.arguments.sources.join("Pauses.java"))?;
        self.command(self.jdk.tool("javac")).args([Path::new("-d"), Path::new("pauses-classes"), &source]).run()?;
        let program = ["-cp", "pauses-classes", "Pauses"];
        self.goblet("build")?.args(["-o", "pauses"]).args(program).run()?;

        println!("\n| What | goblet | `java {G1}` | goblet ÷ G1 |\n|---|---|---|---|");
        for (name, heap, arguments) in CACHES {
            let mut own = self.command(self.work.join("pauses")).args(arguments);
            own.command.env("GOBLET_OPTS", heap);
            let mut java = self.command(self.jdk.tool("java")).args([G1, heap]).args(program).args(arguments);
            let mut rounds = Vec::new();
            for _ in 0..self.arguments.rounds {
                rounds.push([figures(&mut own)?, figures(&mut java)?]);
            }
            let is_flat_out = arguments.len() < 3;
            let rows = [("longest pause", " ms"), ("peak memory", " MB"), ("replacements a second", "")];
            for (index, (what, unit)) in rows.into_iter().enumerate().take(2 + usize::from(is_flat_out)) {
                let [own, java] = [0, 1].map(|column| {
                    rounds.sort_by(|a, b| a[column][index].total_cmp(&b[column][index]));
                    rounds[rounds.len() / 2][column][index]
                });
                let scale = if index == 2 { arguments[1].parse()? } else { 1.0 };
                println!(
                    "| {name}: {what} | {:.0}{unit} | {:.0}{unit} | {:.2} |",
                    own / scale,
                    java / scale,
                    own / java
                );
            }
        }
        Ok(())
    }

    /// Both servers and their clients run at once, so that they meet the same machine.
    pub(crate) fn service(&self, minutes: u32) -> Result<()> {
        let sources = absolute(&self.arguments.sources)?;
        let classes = self.work.join("service-classes").display().to_string();
        let class_path = format!("{classes}:{}", absolute(self.arguments.inputs.join("spring/*"))?.display());
        let files = ["Load.java", "../compatibility/shop/Shop.java"].map(|file| sources.join(file));
        let options = ["-parameters", "-proc:none", "-cp", &class_path, "-d", &classes];
        self.command(self.jdk.tool("javac")).args(options).args(files).run()?;
        let program = ["-cp", &class_path, "shop.Shop"];
        self.goblet("build")?.args(["-o", "service"]).args(program).run()?;

        let mut own = self.command(self.work.join("service"));
        own.command.env("GOBLET_OPTS", SERVICE_HEAP);
        let java = self.command(self.jdk.tool("java")).args([G1, SERVICE_HEAP]).args(program);
        let names = ["goblet", "G1"];
        let _servers = [self.start_shop(own, names[0])?, self.start_shop(java, names[1])?];
        // A client must make no pauses of its own.
        let load = |folder: &str| {
            let arguments = ["-XX:+UseZGC", "-Xmx256m", "-cp", &classes, "Load", folder, &(60 * minutes).to_string()];
            output(&mut self.command(self.jdk.tool("java")).args(arguments).command).map_err(|error| error.to_string())
        };
        let results = std::thread::scope(|scope| names.map(|it| scope.spawn(move || load(it))).map(|it| it.join()));

        println!(
            "\n| Spring Boot | Median | 99% | 99.9% | Longest | Resident MB, the most in each sixth of the time |"
        );
        println!("|---|---|---|---|---|---|");
        for (name, result) in names.into_iter().zip(results) {
            let figures = numbers(&result.map_err(|_| "a client's thread panicked")??);
            let (times, resident) = figures.split_at_checked(4).ok_or("a client printed too little")?;
            let times: Vec<_> = times.iter().map(|millis| format!("{millis:.1} ms")).collect();
            let resident: Vec<_> = resident.iter().map(f64::to_string).collect();
            println!("| {name} | {} | {} |", times.join(" | "), resident.join(", "));
        }
        Ok(())
    }

    /// Starts the shop in a folder of its own, and waits until it listens.
    fn start_shop(&self, contender: Contender, folder: &str) -> Result<Server> {
        let folder = self.work.join(folder);
        fs::create_dir(&folder)?;
        let mut command = contender.args(["--server.port=0", "--server.address=127.0.0.1"]).command;
        let mut server = Server(command.current_dir(&folder).stdout(Stdio::null()).spawn()?);
        await_port(&mut server.0, &folder.join("application.port"))
            .map_err(|error| format!("{command:?} did not serve: {error}"))?;
        Ok(server)
    }
}

/// The longest pause that either thread saw, the peak resident megabytes, and the replacements.
fn figures(contender: &mut Contender) -> Result<[f64; 3]> {
    let text = output(&mut contender.command)?;
    match numbers(&text)[..] {
        [ticker, _, _, worker, _, operations, resident, ..] => Ok([ticker.max(worker), resident, operations]),
        _ => Err(format!("{:?} printed `{text}`", contender.command).into()),
    }
}
