//! Start-up and short runs: of trained executables, and of `goblet run` from its cache.

#![expect(unsafe_code, reason = "the standard library sends no SIGTERM")]

use std::fs;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, absolute};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::measure::{Contender, checked_race};
use crate::table::{Figure, row};
use crate::{Bench, Result, START_UPS_PER_ROUND, size};

const FAT_JAR_MANIFEST: &str = "Main-Class: org.springframework.boot.loader.launch.JarLauncher
Start-Class: shop.Shop
Spring-Boot-Classes: BOOT-INF/classes/
Spring-Boot-Lib: BOOT-INF/lib/
";
pub(crate) const CLOSURE_TRAINING: &str = "--js core.js --warning_level QUIET";
const PRODUCT: &str = r#"{"name":"kettle","cents":2499,"since":"2024-02-29"}"#;
/// Only a hang takes this long.
const TIME_LIMIT: Duration = Duration::from_secs(120);

impl Bench<'_> {
    pub(crate) fn trained(&self) -> Result<()> {
        self.hello_from_cache()?;
        self.trained_closure()?;
        self.trained_server()
    }

    fn hello_from_cache(&self) -> Result<()> {
        self.copy(&self.arguments.sources.join("Hello.java"))?;
        self.command(self.jdk.tool("javac")).args(["-d", "classes", "Hello.java"]).run()?;
        let program = ["-cp", "classes", "Hello"];
        let mut java = self.command(self.jdk.tool("java")).args(program);
        let mut own = self.goblet("run")?.args(program);
        checked_race(self.arguments.rounds * START_UPS_PER_ROUND, &mut [&mut java, &mut own])?;
        row("`goblet run` on hello world, warm cache", Figure::time(&own), &[("`java`", Figure::time(&java))]);
        Ok(())
    }

    fn trained_closure(&self) -> Result<()> {
        let inputs = absolute(&self.arguments.inputs)?;
        let jar = inputs.join("google-closure-compiler-java/compiler.jar");
        let native_image = inputs.join("google-closure-compiler-linux/compiler");
        self.copy(&inputs.join("lodash/core.js"))?;
        self.copy(&inputs.join("lodash/lodash.js"))?;
        let training = ["-o", "trained-closure", "--train", CLOSURE_TRAINING];
        let mut build = self.goblet("build")?.args(training).args([jar]);
        build.run()?;

        let executable = self.work.join("trained-closure");
        let race = |rounds, arguments: &[&str]| -> Result<[Contender; 2]> {
            let [mut peer, mut own] = [&native_image, &executable].map(|it| self.command(it).args(arguments));
            checked_race(rounds, &mut [&mut peer, &mut own])?;
            Ok([peer, own])
        };
        let (time, memory) = (Figure::time, Figure::memory);
        let [peer, own] = race(self.arguments.rounds, &["--js", "lodash.js", "--warning_level", "QUIET"])?;
        row("Closure on lodash, trained on `core.js`", time(&own), &[("Native Image", time(&peer))]);
        row("Closure on lodash, trained, memory", memory(&own), &[("Native Image", memory(&peer))]);
        let [peer, own] = race(self.arguments.rounds * START_UPS_PER_ROUND, &["--version"])?;
        row("Closure `--version`, trained on `core.js`", time(&own), &[("Native Image", time(&peer))]);
        row("Training and building Closure", time(&build), &[]);
        Ok(())
    }

    fn trained_server(&self) -> Result<()> {
        self.make_fat_jar()?;
        self.serve(self.goblet("run")?.args(["-XX:RecordProfile=shop.profile", "-jar", "shop.jar"]))?;
        let mut build = self.goblet("build")?.args(["-o", "shop", "--profile", "shop.profile", "shop.jar"]);
        build.run()?;

        let (mut java, mut own) = (Vec::new(), Vec::new());
        for _ in 0..self.arguments.rounds {
            java.push(self.serve(self.command(self.jdk.tool("java")).args(["-jar", "shop.jar"]))?);
            own.push(self.serve(self.command(self.work.join("shop")))?);
        }
        let (time, memory) = (Served::time, Served::memory);
        row("Spring Boot, trained, to the first response", time(&own), &[("`java`", time(&java))]);
        row("Spring Boot, trained, memory until then", memory(&own), &[("`java`", memory(&java))]);
        row("Spring Boot, trained, file", size(&self.work.join("shop"))?, &[]);
        row("Building Spring Boot from its profile", Figure::time(&build), &[]);
        Ok(())
    }

    /// Lays `shop.jar` out as Spring Boot's build plugins do.
    fn make_fat_jar(&self) -> Result<()> {
        let (inputs, libraries) = (absolute(&self.arguments.inputs)?, self.work.join("fat/BOOT-INF/lib"));
        fs::create_dir_all(&libraries)?;
        for jar in fs::read_dir(inputs.join("spring"))? {
            let jar = jar?;
            fs::copy(jar.path(), libraries.join(jar.file_name()))?;
        }
        self.copy(&self.arguments.sources.join("../compatibility/shop/Shop.java"))?;
        let options = ["-parameters", "-proc:none", "-cp", "fat/BOOT-INF/lib/*", "-d", "fat/BOOT-INF/classes"];
        self.command(self.jdk.tool("javac")).args(options).args(["Shop.java"]).run()?;
        let jar = || self.command(self.jdk.tool("jar"));
        let launcher = fs::read_dir(inputs.join("spring-loader"))?.next().ok_or("there is no launcher jar")??.path();
        jar().args(["-x", "--dir", "fat", "-f"]).args([launcher]).args(["org", "META-INF/services"]).run()?;
        fs::write(self.work.join("fat.mf"), FAT_JAR_MANIFEST)?;
        jar().args(["-c", "-0", "-f", "shop.jar", "-m", "fat.mf", "-C", "fat", "."]).run()
    }

    /// Starts the server, has it answer one request, and ends it with SIGTERM.
    pub(crate) fn serve(&self, server: Contender) -> Result<Served> {
        let port_file = self.work.join("application.port");
        _ = fs::remove_file(&port_file);
        let mut command: Command = server.args(["--server.address=127.0.0.1", "--server.port=0"]).command;
        let start = Instant::now();
        let mut child = command.stdout(Stdio::null()).spawn()?;
        let answered = await_port(&mut child, &port_file).and_then(put_product);
        let seconds = start.elapsed().as_secs_f64();
        let served = answered.and_then(|()| Ok(Served { seconds, peak_bytes: peak_bytes(&child)? }));
        if child.try_wait()?.is_none() {
            // SAFETY: the process is this one's child, and has not been waited for.
            unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
            child.wait()?;
        }
        served.map_err(|error| format!("{command:?} did not serve: {error}").into())
    }
}

pub(crate) struct Served {
    seconds: f64,
    peak_bytes: u64,
}

impl Served {
    pub(crate) fn time(runs: &[Self]) -> Figure {
        Figure::of_seconds(runs.iter().map(|run| run.seconds).collect())
    }

    pub(crate) fn memory(runs: &[Self]) -> Figure {
        Figure::Bytes(runs.iter().map(|run| run.peak_bytes).max().unwrap_or(0))
    }
}

pub(crate) fn await_port(server: &mut Child, file: &Path) -> Result<u16> {
    let start = Instant::now();
    while server.try_wait()?.is_none() && start.elapsed() < TIME_LIMIT {
        if let Some(port) = fs::read_to_string(file).ok().and_then(|text| text.parse().ok()) {
            return Ok(port);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Err("it never listened".into())
}

/// The server reads the product as JSON, and must answer with the same.
fn put_product(port: u16) -> Result<()> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(TIME_LIMIT))?;
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\n", PRODUCT.len());
    stream.write_all(format!("PUT /products/1 HTTP/1.0\r\n{headers}\r\n{PRODUCT}").as_bytes())?;
    let response = io::read_to_string(stream)?;
    let is_right = response.starts_with("HTTP/1.1 200") && response.ends_with(PRODUCT);
    if is_right { Ok(()) } else { Err(format!("it answered\n{response}").into()) }
}

fn peak_bytes(process: &Child) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(1024 * kilobytes.ok_or("Linux reports no peak memory")?.trim().parse::<u64>()?)
}
