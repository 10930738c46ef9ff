//! Jars as people ship them.

use std::fs;

use crate::project::{Project, succeed};

/// One jar has it all: a folded manifest with CRLF, a class for this release, a class whose superclass is absent, a
/// launch script in front, and a name with a space and an accent.
#[test]
fn an_untidy_jar_runs_as_on_java() {
    let project = Project::new();
    project.write(
        "Main.java",
        "class Optional {} class Plugin extends Optional {} class Release { static String name() { return \"base\"; } }
         public class Main { public static void main(String[] arguments) {
             System.out.println(Release.name());
             try { new Plugin(); } catch (NoClassDefFoundError error) { System.out.println(error); }
         } }",
    );
    project.write("21/Release.java", "class Release { static String name() { return \"twenty-one\"; } }");
    project.write("manifest", "Manifest-Version: 1.0\r\nMain-Class: Ma\r\n in\r\nMulti-Release: true\r\n\r\n");
    succeed(project.tool("javac").args(["-d", "classes", "Main.java"]));
    succeed(project.tool("javac").args(["-d", "classes/META-INF/versions/21", "21/Release.java"]));
    fs::remove_file(project.path("classes/Optional.class")).unwrap();
    fs::rename(project.path("manifest"), project.path("classes/META-INF/MANIFEST.MF")).unwrap();
    succeed(project.tool("jar").args(["-c", "-M", "-f", "plain.zip", "-C", "classes", "."]));
    let jar =
        [b"#!/bin/sh\nexec java -jar \"$0\" \"$@\"\n", &fs::read(project.path("plain.zip")).unwrap()[..]].concat();
    let name = "mes outils/caf\u{e9} 1.jar";
    project.write(name, "");
    for copy in ["app.jar", name] {
        fs::write(project.path(copy), &jar).unwrap();
    }

    let expected = succeed(&mut project.java());
    assert_eq!(expected, "twenty-one\njava.lang.NoClassDefFoundError: Optional\n");
    assert_eq!(succeed(project.goblet(&["run", "-jar", name]).env("LC_ALL", "C.UTF-8")), expected);
    succeed(&mut project.build(&[name]));
    assert_eq!(succeed(&mut project.app()), expected);
}

#[test]
fn a_signed_jar_keeps_its_signer() {
    let project = Project::with_main(
        "void main() {
             var signers = getClass().getProtectionDomain().getCodeSource().getCertificates();
             IO.println(((java.security.cert.X509Certificate) signers[0]).getSubjectX500Principal());
             IO.println(UUID.randomUUID().version());
         }",
    );
    let store = ["-keystore", "keys", "-storepass", "for-the-test"];
    succeed(project.tool("keytool").args(store).args([
        "-genkeypair",
        "-keyalg",
        "EC",
        "-alias",
        "key",
        "-dname",
        "CN=Signer",
    ]));
    succeed(project.tool("jarsigner").args(store).args(["app.jar", "key"]));
    succeed(&mut project.build(&["app.jar"]));
    assert_eq!(succeed(&mut project.app()), "CN=Signer\n4\n");
}
