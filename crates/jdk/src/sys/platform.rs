//! What the system properties say of the machine and the process.

use std::io;
use std::sync::LazyLock;

use super::call;
use super::locale::{Locale, Locales, UTF_8};
use super::users::User;

/// Stands for a user name or a home directory that cannot be found.
const UNKNOWN: &str = "?";

#[derive(Debug)]
pub struct Platform {
    pub user_dir: String,
    pub user_home: String,
    pub user_name: String,
    pub os_name: String,
    pub os_version: String,
    pub locales: &'static Locales,
}

impl Platform {
    /// Fails if the working directory is gone.
    pub fn current() -> io::Result<Self> {
        let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let system = call::output(call::uname)?;
        let user = User::current();
        // Service accounts often have `/` for a home, and then `HOME` knows better.
        let home = user.as_ref().filter(|user| user.home.len() > 1).map(|user| string(&user.home));
        let home = home.or_else(|| std::env::var("HOME").ok().filter(|home| !home.is_empty()));
        Ok(Self {
            user_dir: std::env::current_dir()?.to_string_lossy().into_owned(),
            user_home: home.unwrap_or_else(|| UNKNOWN.to_owned()),
            user_name: user.map_or_else(|| UNKNOWN.to_owned(), |user| string(&user.name)),
            os_name: string(&call::text(&system.sysname)),
            os_version: string(&call::text(&system.release)),
            locales: Locales::current(),
        })
    }

    /// What a build's VM sees: no machine in particular. An executable reads its own platform when it starts.
    pub fn neutral() -> Self {
        static LOCALES: LazyLock<Locales> = LazyLock::new(|| {
            let english = Locale { language: "en".to_owned(), ..Locale::default() };
            Locales { display: english.clone(), format: english, encoding: UTF_8.to_owned() }
        });
        let [user_dir, user_home, user_name, os_name, os_version] =
            ["/", UNKNOWN, UNKNOWN, "Linux", UNKNOWN].map(str::to_owned);
        Self { user_dir, user_home, user_name, os_name, os_version, locales: &LOCALES }
    }
}
