//! An executable has the security settings of the JDK that built it, and trusts whom that trusts.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::{Project, fail, succeed};

/// Makes `jdk`, a home with the classes of the real one and no settings.
fn bare_jdk(project: &Project) {
    project.write("jdk/conf/security/java.security", "");
    fs::create_dir_all(project.path("jdk/lib/security")).unwrap();
    for file in ["release", "lib/modules"] {
        symlink(project.jdk.home().join(file), project.path("jdk").join(file)).unwrap();
    }
}

const BUILD: [&str; 6] = ["-q", "-Xint", "--jdk", "jdk", "-jar", "app.jar"];

#[test]
fn it_trusts_the_authorities_of_its_jdk_unless_the_machine_is_asked_for() {
    let project = Project::with_main(
        r#"import java.security.cert.*;
        import javax.net.ssl.*;
        void main() throws Exception {
            var factory = TrustManagerFactory.getInstance("PKIX");
            factory.init((KeyStore) null);
            var roots = ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers();
            IO.print(roots.length > 10 ? "public" : Stream.of(roots).map(X509Certificate::getSubjectX500Principal).toList());
        }"#,
    );
    bare_jdk(&project);
    let settings = "conf/security/java.security";
    fs::copy(project.jdk.home().join(settings), project.path("jdk").join(settings)).unwrap();
    for name in ["private", "other"] {
        let keytool = |arguments: &str| {
            let common = format!("-J-XX:TieredStopAtLevel=1 -keystore {name}.jks -storepass secret -alias root");
            succeed(project.tool("keytool").args(arguments.split(' ')).args(common.split(' ')))
        };
        keytool(&format!("-genkeypair -storetype JKS -keypass secret -keyalg EC -ext bc:c -dname CN={name}"));
        project.write(&format!("{name}.pem"), &format!("\u{feff}{}", keytool("-exportcert -rfc")));
    }
    let link = |store: &str, target: &str| {
        let store = project.path("jdk/lib/security").join(store);
        _ = fs::remove_file(&store);
        symlink(project.path("").join(target), store).unwrap();
    };
    let trusted = |options: &[&str]| {
        succeed(project.build(&BUILD).args(options));
        succeed(&mut project.app())
    };
    let with_bundle = |bundle, options| succeed(project.app().env("SSL_CERT_FILE", bundle).env("GOBLET_OPTS", options));

    link("cacerts", "private.jks");
    assert_eq!(trusted(&[]), "[CN=private]");
    assert_eq!(with_bundle("../other.pem", "-Djavax.net.ssl.trustStorePassword=changeit"), "[CN=other]");
    assert_eq!(with_bundle("../other.pem", "-Djavax.net.ssl.trustStore=../private.jks"), "[CN=private]");
    assert_eq!(with_bundle("absent.pem", ""), "[]");

    link("cacerts", "/etc/pki/java/cacerts");
    assert_eq!(trusted(&[]), "public");

    link("jssecacerts", "private.jks");
    assert_eq!(trusted(&[]), "[CN=private]");
    assert_eq!(with_bundle("../other.pem", ""), "[CN=other]");
    assert_eq!(trusted(&["--system-roots"]), "public");
}

#[test]
fn included_settings_hold_without_their_files() {
    let project = Project::with_main(
        r#"void main() {
            for (String key : "before after nested chosen vendor given".split(" ")) IO.print(Security.getProperty(key) + " ");
            IO.print(Files.exists(Path.of(System.getProperty("java.home"), "conf/management/jmxremote.password")));
        }"#,
    );
    bare_jdk(&project);
    project.write("jdk/conf/management/jmxremote.password", "admin secret");
    // As on Debian, the file is a link, and so what it includes lies outside the JDK.
    let master = project.path("jdk/conf/security/java.security");
    fs::remove_file(&master).unwrap();
    symlink(project.path("etc/java/java.security"), master).unwrap();
    let policy = project.path("etc/crypto policy").display().to_string();
    let text = format!(
        "before=master\r\n  include = \\\r\n  {policy}\r\nafter=master\r\ninclude profile${{level}}.security\r\n\
         note=a \\\r\ninclude nothing\r\ninclude vendor/${{mode}}/policy\r\ninclude ${{extra}}"
    );
    project.write("etc/java/java.security", &text);
    project.write("etc/crypto policy", "before=policy\nafter=policy\ninclude more/nested");
    project.write("etc/more/nested", "nested=yes\\");
    project.write("etc/java/profile.security", "chosen=usual");
    project.write("etc/java/profile-strict.security", "include ../more/strict");
    project.write("etc/more/strict", "chosen=strict");
    project.write("etc/java/vendor/fips/policy", "include ../../../more/fips");
    project.write("etc/java/vendor/policy", "vendor=plain");
    project.write("etc/more/fips", "vendor=fips");
    project.write("etc/extra", "given=yes");
    succeed(project.build(&BUILD).arg("-Dextra=../extra"));

    project.write("etc/more/nested", "include ../crypto policy");
    assert!(fail(&mut project.build(&BUILD)).contains("it includes itself"));

    fs::remove_dir_all(project.path("etc")).unwrap();
    assert_eq!(succeed(&mut project.app()), "policy master yes usual plain yes false");
    assert_eq!(
        succeed(project.app().env("GOBLET_OPTS", "-Dlevel=-strict -Dmode=fips")),
        "policy master yes strict fips yes false"
    );
}
