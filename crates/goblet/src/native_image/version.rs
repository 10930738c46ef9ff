//! Says which GraalVM goblet stands in for, in the forms that build tools parse. That is the one of its JDK's version.

use classpath::Jdk;

use super::NAME;

pub(super) const PRODUCT: &str = concat!("goblet ", env!("CARGO_PKG_VERSION"));

/// The answer to `--version`.
///
/// GraalVM's build plugins read the JDK's version from the first line. Quarkus wants exactly these three lines. It gives
/// the second one's build to `Runtime.Version.parse`, and takes GraalVM's version, with a dot in it, from after `jvmci-`.
pub(super) fn banner(jdk: &Jdk) -> String {
    let version = jdk.version();
    let runtime = jdk.release_property("JAVA_RUNTIME_VERSION").filter(|runtime| runtime.contains('+'));
    let build = format!("{}-jvmci-{}", runtime.map_or_else(|| format!("{version}+0"), str::to_owned), graalvm(jdk));
    format!(
        "{NAME} {version} ({PRODUCT})\n\
         goblet Runtime Environment {PRODUCT} (build {build})\n\
         goblet VM {PRODUCT} (build {build})"
    )
}

/// The properties from which code that runs in the build learns the same. Quarkus looks for `GraalVM CE` and a number.
pub(super) fn properties(jdk: &Jdk) -> [(String, String); 2] {
    [
        ("org.graalvm.version".into(), graalvm(jdk)),
        ("org.graalvm.vendorversion".into(), format!("{PRODUCT}, in place of GraalVM CE {}", jdk.version())),
    ]
}

/// Always three numbers.
fn graalvm(jdk: &Jdk) -> String {
    let numbers = jdk.version().split(['-', '+']).next().unwrap_or_default().split('.');
    numbers.chain(["0", "0"]).take(3).collect::<Vec<_>>().join(".")
}
