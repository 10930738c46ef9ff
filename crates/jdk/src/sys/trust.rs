//! The certificate authorities that an executable trusts.
//!
//! They are those in the embedded JDK's key stores. A store reads as a PEM bundle of the running machine instead if
//! `SSL_CERT_FILE` names one, or if the build listed the store in [`MACHINE_STORES`].

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{embedded, process};

/// In `java.home`: the usual store, and the one that TLS prefers if it exists.
pub const STORES: [&str; 2] = ["lib/security/cacerts", "lib/security/jssecacerts"];

/// In the archive: a line for each of the [`STORES`] that stands for the machine's bundle.
pub const MACHINE_STORES: &str = "machine-stores";

/// Where distributions keep the key store that they make from their bundle.
const SYSTEM_STORES: [&str; 7] = [
    "/etc/ssl/certs/java/cacerts",
    "/etc/ssl/certs/adoptium/cacerts",
    "/etc/ssl/java/cacerts",
    "/etc/pki/java/cacerts",
    "/etc/pki/ca-trust/extracted/java/cacerts",
    "/etc/ca-certificates/extracted/java-cacerts.jks",
    "/var/lib/ca-certificates/java-cacerts",
];

/// Where distributions keep their bundle: Debian and Arch, Fedora and RHEL, SUSE, Alpine.
const BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Whether a JDK's store is a link that leads to the system's, or through it.
pub fn is_link_to_system_store(store: &Path) -> bool {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.canonicalize().ok()?.join(link.read_link().ok()?));
    let mut targets = std::iter::successors(Some(store.to_owned()), follow).skip(1).take(MOST_LINKS);
    targets.any(|target| SYSTEM_STORES.iter().any(|system| super::path::tidy(&target) == Path::new(system)))
}

/// A store that trusts nobody.
pub fn empty_store() -> Vec<u8> {
    encode(&[])
}

/// What the embedded JDK's file at this path in `java.home` holds in place of its own contents.
pub(super) fn replacement(file: &str) -> Option<&'static [u8]> {
    // Whoever names a bundle means to trust no other, even if that one turns out to be unreadable.
    static NAMED: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        let named = std::env::var_os("SSL_CERT_FILE").filter(|named| !named.is_empty() && !process::is_privileged())?;
        let found = certificates(named.as_ref());
        if found.is_empty() {
            eprintln!(
                "warning: no authority is trusted: SSL_CERT_FILE names `{}`, which is no readable PEM bundle",
                named.display()
            );
        }
        Some(encode(&found))
    });
    static USUAL: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        BUNDLES.iter().map(|bundle| certificates(bundle.as_ref())).find(|found| !found.is_empty()).map(|it| encode(&it))
    });
    let usual = || {
        let listed = embedded::archive()?.file(MACHINE_STORES)?.as_slice()?;
        listed.split(|&byte| byte == b'\n').any(|store| store == file.as_bytes()).then(|| USUAL.as_deref())?
    };
    STORES.contains(&file).then(|| NAMED.as_deref().or_else(usual))?
}

fn certificates(bundle: &Path) -> Vec<Vec<u8>> {
    let blocks = heap::with_spare_descriptor(|| std::fs::read(bundle))
        .ok()
        .and_then(|text| pem::parse_many(text).ok())
        .unwrap_or_default();
    blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect()
}

/// Writes a JKS store, under the password that `cacerts` has by tradition.
fn encode(certificates: &[Vec<u8>]) -> Vec<u8> {
    const MAGIC: u32 = 0xfeed_feed;
    const VERSION: u32 = 2;
    const TRUSTED_CERTIFICATE: u32 = 2;
    const CREATED: u64 = 0;
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();

    let mut store = [MAGIC, VERSION, certificates.len() as u32].map(u32::to_be_bytes).concat();
    for (number, certificate) in certificates.iter().enumerate() {
        store.extend(TRUSTED_CERTIFICATE.to_be_bytes());
        store.extend(text(&format!("system-{number}")));
        store.extend(CREATED.to_be_bytes());
        store.extend(text("X.509"));
        store.extend((certificate.len() as u32).to_be_bytes());
        store.extend(certificate);
    }
    // The format's checksum covers the password, a fixed phrase and the entries.
    let mut digest = sha1_smol::Sha1::new();
    "changeit".encode_utf16().for_each(|unit| digest.update(&unit.to_be_bytes()));
    digest.update(b"Mighty Aphrodite");
    digest.update(&store);
    store.extend(digest.digest().bytes());
    store
}
