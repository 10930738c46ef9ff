//! The locale and the character encoding that the environment selects.

#![expect(unsafe_code, reason = "calls the C library's locale functions")]

use std::ffi::CStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Once, OnceLock};

pub const ASCII: &str = "ANSI_X3.4-1968";
pub const UTF_8: &str = "UTF-8";

/// A locale in Java's terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locale {
    pub language: String,
    pub script: Option<&'static str>,
    pub country: Option<String>,
    pub variant: Option<&'static str>,
}

impl Locale {
    /// Reads `language[_COUNTRY][.encoding][@modifier]`.
    fn parse(name: &str) -> Self {
        let name = if matches!(name, "C" | "POSIX") { "en_US" } else { name };
        let (name, modifier) = name.split_once('@').unwrap_or((name, ""));
        let name = name.split_once('.').map_or(name, |(name, _)| name);
        let (language, country) =
            name.split_once('_').map_or((name, None), |(language, country)| (language, Some(country)));
        Self {
            language: if language == "C" { "en" } else { language }.to_owned(),
            country: country.map(str::to_owned),
            script: match modifier {
                "arabic" => Some("Arab"),
                "cyrillic" => Some("Cyrl"),
                "devanagari" => Some("Deva"),
                "iqtelif" | "latin" => Some("Latn"),
                _ => None,
            },
            variant: match modifier {
                "nynorsk" => Some("NY"),
                "valencia" => Some("valencia"),
                _ => None,
            },
        }
    }
}

#[derive(Debug)]
pub struct Locales {
    /// For messages.
    pub display: Locale,
    /// For numbers and dates.
    pub format: Locale,
    /// Of file names, arguments, the environment and the terminal.
    pub encoding: String,
}

/// Gives the C library the environment's locale. `java` does so at its start, so a program's C code relies on it.
/// A library leaves that to its host.
pub(crate) fn set_for_c() {
    static SET: Once = Once::new();
    if super::process::is_library() {
        return;
    }
    // SAFETY: no C code of the program has run yet, and glibc never frees a locale that another thread may be reading.
    SET.call_once(|| unsafe { _ = libc::setlocale(libc::LC_ALL, c"".as_ptr()) });
}

impl Locales {
    pub fn current() -> &'static Self {
        static CURRENT: OnceLock<Locales> = OnceLock::new();
        CURRENT.get_or_init(|| Self::built_in().unwrap_or_else(Self::installed))
    }

    /// Answers without `setlocale`, which opens a dozen files, where the environment names only built-in locales.
    fn built_in() -> Option<Self> {
        let (mut all, mut messages, mut characters, mut fallback) = (None, None, None, None);
        let mut others_are_built_in = true;
        for (variable, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
            let name = ["C", "POSIX", "C.UTF-8", "C.utf8"].into_iter().find(|&name| value == name);
            match variable.as_bytes() {
                b"LC_ALL" => all = Some(name),
                b"LC_MESSAGES" => messages = Some(name),
                b"LC_CTYPE" => characters = Some(name),
                b"LANG" => fallback = Some(name),
                [b'L', b'C', b'_', ..] => others_are_built_in &= name.is_some(),
                _ => {}
            }
        }
        if all.is_none() && (!others_are_built_in || fallback == Some(None)) {
            return None;
        }
        let select = |category: Option<Option<&'static str>>| all.or(category).or(fallback).unwrap_or(Some("C"));
        let (messages, characters) = (select(messages)?, select(characters)?);
        let encoding = if characters.contains('.') { UTF_8 } else { ASCII };
        Some(Self {
            display: Locale::parse(messages),
            format: Locale::parse(characters),
            encoding: encoding.to_owned(),
        })
    }

    /// A locale that is not installed counts as `C`, and only the C library knows which are.
    fn installed() -> Self {
        set_for_c();
        // SAFETY: the locale is this function's own, and each result is a C string that is copied before it is freed.
        let (messages, characters, encoding) = unsafe {
            let new = |name: &CStr| libc::newlocale(libc::LC_ALL_MASK, name.as_ptr(), std::ptr::null_mut());
            let locale = Some(new(c"")).filter(|locale| !locale.is_null()).unwrap_or_else(|| new(c"C"));
            let item = |item| CStr::from_ptr(libc::nl_langinfo_l(item, locale)).to_string_lossy().into_owned();
            // glibc's `_NL_LOCALE_NAME`.
            let name = |category: i32| item(category << 16 | 0xffff);
            let items = (name(libc::LC_MESSAGES), name(libc::LC_CTYPE), item(libc::CODESET));
            libc::freelocale(locale);
            items
        };
        // Java's `EUC-JP` has a character set that glibc's lacks.
        let encoding = if encoding == "EUC-JP" { "EUC-JP-LINUX".to_owned() } else { encoding };
        Self { display: Locale::parse(&messages), format: Locale::parse(&characters), encoding }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_into_their_parts() {
        let parts = |name| {
            let locale = Locale::parse(name);
            let parts = [Some(&*locale.language), locale.script, locale.country.as_deref(), locale.variant];
            parts.map(Option::unwrap_or_default).join("/")
        };
        assert_eq!(parts("C"), "en//US/");
        assert_eq!(parts("C.UTF-8"), "en///");
        assert_eq!(parts("de_DE@euro"), "de//DE/");
        assert_eq!(parts("sr_RS.UTF-8@latin"), "sr/Latn/RS/");
        assert_eq!(parts("ca_ES.UTF-8@valencia"), "ca//ES/valencia");
    }
}
