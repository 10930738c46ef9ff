//! The files in which a class path lists the providers of a service, for `ServiceLoader`.

pub(super) const FOLDER: &str = "META-INF/services/";

/// The path of the file for the service with this internal name.
pub(super) fn file(service: &str) -> String {
    format!("{FOLDER}{}", service.replace('/', "."))
}

/// The internal names of the providers in such a file.
pub(super) fn providers(contents: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(contents);
    let names = text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next());
    names.map(|name| name.replace('.', "/")).collect()
}
