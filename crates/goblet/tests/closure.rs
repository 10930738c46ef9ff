//! A real program: Closure Compiler minifies lodash as it does under `java`, both run by goblet and built by it.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use classpath::Jdk;
use libtest_mimic::{Arguments, Failed, Trial};
use support::{Outcome, built, goblet, isolated, run};

const JAR: &str = "google-closure-compiler-java/compiler.jar";

static EXPECTED: LazyLock<Result<String, Failed>> = LazyLock::new(|| {
    let java = Jdk::find(None)?.tool("java");
    Ok(minify(isolated(java).arg("-jar").arg(input(JAR)?))?.ran_as_intended(0)?.transcript())
});

fn main() -> ExitCode {
    let trials = vec![Trial::test("run", runs), Trial::test("built", builds)];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn runs() -> Result<(), Failed> {
    minify(goblet(&Jdk::find(None)?, "run").arg("-jar").arg(input(JAR)?))?.matches(&EXPECTED.clone()?)
}

fn builds() -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (jar, executable) = (folder.path().join("compiler.jar"), folder.path().join("closure"));
    fs::copy(input(JAR)?, &jar)?;
    run(goblet(&Jdk::find(None)?, "build").arg("-o").arg(&executable).arg("-jar").arg(&jar))?.succeeded()?;
    fs::remove_file(jar)?;
    // It maps a large image and asks for a large stack, so it is the hardest to fit. An emulator would share the limit.
    let mut limited = isolated("/bin/sh");
    limited.args(["-c", r#"ulimit -v 2000000 && exec "$0" "$@""#]).arg(&executable);
    minify(&mut if support::emulation().is_some() { built(executable) } else { limited })?.matches(&EXPECTED.clone()?)
}

fn minify(compiler: &mut Command) -> Result<Outcome, Failed> {
    run(compiler.arg("--js").arg(input("lodash/lodash.js")?).args(["--warning_level", "QUIET"]))
}

fn input(file: &str) -> Result<PathBuf, Failed> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("inputs").join(file);
    if path.exists() {
        Ok(path)
    } else {
        Err(format!("`{}` is missing: `scripts/test` fetches it", path.display()).into())
    }
}
