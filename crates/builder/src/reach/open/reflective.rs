//! The classes that the JDK makes instances of by name, where no bytecode shows it.

use vm::{Link, Method};

const FORMAT_DATA: &[&str] = &[
    "sun/text/resources/cldr/FormatData",
    "sun/text/resources/cldr/FormatData_en",
    "sun/text/resources/cldr/FormatData_en_US",
];

/// A class, one of its methods, and what that instantiates in nearly every run.
const BY_NAME: &[(&str, &str, &[&str])] = &[
    (
        "sun/util/locale/provider/LocaleProviderAdapter",
        "forType",
        &["sun/util/cldr/CLDRLocaleProviderAdapter", "sun/util/locale/provider/FallbackLocaleProviderAdapter"],
    ),
    (
        "sun/util/cldr/CLDRLocaleProviderAdapter",
        "createLanguageTagSet",
        &["sun/util/resources/cldr/provider/CLDRLocaleDataMetaInfo"],
    ),
    ("sun/util/resources/LocaleData", "getNumberFormatData", FORMAT_DATA),
    ("sun/util/resources/LocaleData", "getDateFormatData", FORMAT_DATA),
    ("sun/util/resources/LocaleData", "getCalendarData", &["sun/util/resources/cldr/CalendarData"]),
    (
        "java/security/MessageDigest",
        "getInstance",
        &["sun/security/provider/SHA2$SHA256", "sun/security/provider/SHA", "sun/security/provider/MD5"],
    ),
    ("java/security/SecureRandom", "getDefaultPRNG", &["sun/security/provider/NativePRNG"]),
];

pub(super) fn instantiated_by(method: Link<Method>) -> impl Iterator<Item = &'static str> {
    let rows = BY_NAME.iter().filter(move |(class, name, _)| method.name == *name && method.holder.name == *class);
    rows.flat_map(|(_, _, classes)| classes.iter().copied())
}
