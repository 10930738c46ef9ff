//! The certificate authorities that the running machine trusts, as a key store for the embedded JDK.
//!
//! The roots that an executable was built with grow stale, and lack those that a company adds to its machines.

use std::path::PathBuf;

/// Where distributions keep their bundle: Debian and Arch, Fedora and RHEL, SUSE, Alpine.
const BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The machine's roots in the format of `cacerts`, or `None` if it has no bundle.
pub(super) fn key_store() -> Option<Vec<u8>> {
    // Whoever names a bundle means to trust no other, even if that one turns out to be unreadable.
    if let Some(named) = std::env::var_os("SSL_CERT_FILE").filter(|named| !named.is_empty()) {
        return Some(encode(&certificates(named.into())));
    }
    BUNDLES
        .into_iter()
        .map(|bundle| certificates(bundle.into()))
        .find(|found| !found.is_empty())
        .map(|found| encode(&found))
}

fn certificates(bundle: PathBuf) -> Vec<Vec<u8>> {
    let blocks = std::fs::read(bundle).ok().and_then(|text| pem::parse_many(text).ok()).unwrap_or_default();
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
