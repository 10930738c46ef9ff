//! Remote JMX.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use super::{Running, assert_contains, tool};
use crate::project::{Project, fail, succeed};

pub(super) fn ask_for_a_password_and_tls(project: &Project) {
    let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).unwrap().port().to_string();
    let start = |settings: &str| {
        let settings = format!("host=127.0.0.1 port={port} {settings}");
        let properties =
            settings.split_whitespace().map(|setting| format!(" -Dcom.sun.management.jmxremote.{setting}"));
        let common = "-Djava.rmi.server.hostname=127.0.0.1 -Djavax.net.ssl.keyStore=../keys.jks \
                      -Djavax.net.ssl.keyStorePassword=changeit";
        let mut command = project.app();
        command.arg("reads").env("GOBLET_OPTS", common.to_owned() + &properties.collect::<String>());
        command
    };
    assert_contains(&fail(&mut start("")), &["Password file not found", "error: cannot start the JMX agent"]);

    project.write("run/passwords", "admin secret\nwatcher look\n");
    project.write("run/access", "admin readwrite\nwatcher readonly\n");
    let set_mode = |mode| fs::set_permissions(project.path("run/passwords"), Permissions::from_mode(mode)).unwrap();
    let guarded = "password.file=passwords access.file=access";
    set_mode(0o640);
    assert_contains(&fail(&mut start(guarded)), &["Password file read access must be restricted"]);

    set_mode(0o600);
    let keys =
        "-genkeypair -storetype JKS -keystore keys.jks -storepass changeit -keypass changeit -keyalg EC -dname CN=jmx";
    succeed(tool(project, "keytool").args(keys.split(' ')).args(["-ext", "san=ip:127.0.0.1"]));
    let service = Running::start(&mut start(guarded));
    let connect = |options: &[&str]| {
        succeed(tool(project, "java").args(options).args(["-cp", "client", "Client", "connects", &port]))
    };
    assert_eq!(connect(&[]), "ConnectIOException\n".repeat(4));
    assert_eq!(
        connect(&["-Djavax.net.ssl.trustStore=keys.jks"]),
        "SecurityException\nSecurityException\ngoblet SecurityException\ngoblet changed\n"
    );

    service.jcmd(project, "ManagementAgent.stop");
    assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err());
    let open = format!("ManagementAgent.start jmxremote.port={port} jmxremote.ssl=false jmxremote.authenticate=false");
    assert_contains(&service.jcmd(project, &(open + "\nManagementAgent.status")), &["Connection Type: remote"]);
    assert_eq!(connect(&[]), "goblet changed\n".repeat(4));
}
