//! What a program drops is freed, and one that keeps too much gets an error that it can recover from.

use crate::project::{Project, succeed};

#[test]
fn nothing_stays_of_what_a_program_drops() {
    let project = Project::with_main(include_str!("limits/Leaks.java"));
    let expected = "class AfterFailures\ninterned strings are freed: true\na live one stays: true\n";
    assert_eq!(succeed(&mut project.goblet(&["run", "-Xmn8m", "-jar", "app.jar"])), expected);
}

#[test]
fn running_out_of_metadata_or_code_space_does_not_end_the_process() {
    let project = Project::with_main(include_str!("limits/Limits.java"));
    let limits = ["-XX:MaxMetaspaceSize=8m", "-XX:ReservedCodeCacheSize=1m"];
    let compiling = ["-Xbatch", "-XX:CompileThreshold=100", "-XX:CompileOnly=Operator"];
    let filled = ["large classes", "small classes", "hidden classes", "loaders", "array classes"];
    let filled = filled.map(|title| format!("{title}: [java.lang.OutOfMemoryError: Metaspace] true\n")).concat();
    let output = succeed(project.goblet(&["run"]).args(limits).args(compiling).args(["-jar", "app.jar"]));
    let refused = "Many has more than 1500 supertypes, which is goblet's limit";
    assert_eq!(output, format!("code is full: true\n{refused}\n{filled}garbage makes room\n"));
}
