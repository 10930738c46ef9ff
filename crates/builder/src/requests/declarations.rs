//! Reads what a jar or a folder declares that reflection will use: its reachability metadata, and its indexes.
//!
//! An *index* is any file under `META-INF` that lists classes, such as those of `ServiceLoader` and of Spring, or whose
//! own name is that of a class, as with Micronaut. All this only feeds a prediction, so a file that cannot be read
//! declares nothing.

use classpath::Source;
use serde_json::Value;

use super::metadata::EMBEDDED;

/// A file with one of these endings is for people or for build tools.
const NO_INDEXES: &[&str] = &[".class", ".html", ".jar", ".js", ".json", ".md", ".MF", ".SF", ".so", ".txt", ".xml"];
const MAX_INDEX_SIZE: usize = 256 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Declaration {
    /// With slashes, like the condition. It may be no class at all.
    pub(crate) class: String,
    /// It counts only once the program uses this class.
    pub(crate) condition: Option<String>,
    pub(crate) calls: Calls,
}

/// What reflection calls in a class.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Calls {
    /// It is a framework's component: what its annotations suggest.
    Managed,
    /// Its methods with these names.
    Named(Vec<String>),
    All,
}

pub(crate) fn read(source: &Source) -> Vec<Declaration> {
    let mut found = Vec::new();
    for path in source.files().unwrap_or_default().iter().filter(|path| path.starts_with("META-INF/")) {
        let name = path.rsplit('/').next().unwrap_or(path);
        let contents = || source.read(path).ok().flatten().unwrap_or_default();
        if path.starts_with(EMBEDDED) {
            found.extend(in_metadata(name, contents));
        } else if !NO_INDEXES.iter().any(|ending| name.ends_with(ending)) && !path.starts_with("META-INF/maven/") {
            found.extend(in_index(name, &contents()));
        }
    }
    found
}

fn internal(name: &str) -> String {
    name.replace('.', "/")
}

/// Whether `word` looks like the binary name of a class in a package.
pub(crate) fn is_class_name(word: &str) -> bool {
    let is_identifier = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    let is_class = |simple: &str| simple.starts_with(|c: char| c.is_uppercase() || "_$".contains(c));
    word.rsplit_once('.').is_some_and(|(_, simple)| is_class(simple)) && word.split('.').all(is_identifier)
}

/// In `key=a,b`, only the values count.
fn in_index(name: &str, contents: &[u8]) -> Vec<Declaration> {
    let text = String::from_utf8_lossy(if contents.len() <= MAX_INDEX_SIZE { contents } else { &[] });
    let values = text.lines().filter_map(|line| line.split('#').next()?.rsplit('=').next());
    let words =
        values.flat_map(|value| value.split([',', '\\'])).map(|word| word.trim().trim_start_matches('\u{feff}'));
    let classes = words.chain(contents.is_empty().then_some(name)).filter(|word| is_class_name(word));
    classes.map(|class| Declaration { class: internal(class), condition: None, calls: Calls::Managed }).collect()
}

fn in_metadata<T: AsRef<[u8]>>(name: &str, contents: impl FnOnce() -> T) -> Vec<Declaration> {
    let key = match name {
        "reachability-metadata.json" => "/reflection",
        "reflect-config.json" => "",
        _ => return Vec::new(),
    };
    let json: Value = serde_json::from_slice(contents().as_ref()).unwrap_or_default();
    let entries = json.pointer(key).and_then(Value::as_array).into_iter().flatten();
    let declaration = |entry: &Value| {
        let either = |json: &Value, keys: [&str; 2]| keys.iter().find_map(|&key| json[key].as_str()).map(internal);
        let has = |kind: &str| ["Declared", "Public"].iter().any(|scope| entry[format!("all{scope}{kind}")] == true);
        let named = entry["methods"].as_array().into_iter().flatten().filter_map(|method| method["name"].as_str());
        let named = named.chain(has("Constructors").then_some("<init>")).map(str::to_owned).collect();
        Some(Declaration {
            class: either(entry, ["type", "name"])?,
            condition: either(&entry["condition"], ["typeReached", "typeReachable"]),
            calls: if has("Methods") { Calls::All } else { Calls::Named(named) },
        })
    };
    entries.filter_map(declaration).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_lists_the_classes_among_its_values() {
        let text =
            "\u{feff}a.First\r\n# a.Commented\na.Key=\\\n  a.B$C,\\\n  a.D # too\nversion=1.2\nSee a.Prose here\n";
        let classes = |name, text: &str| Vec::from_iter(in_index(name, text.as_bytes()).into_iter().map(|it| it.class));
        assert_eq!(classes("a.Service", text), ["a/First", "a/B$C", "a/D"]);
        assert_eq!(classes("a.$Bean$Definition", ""), ["a/$Bean$Definition"]);
    }

    #[test]
    fn metadata_gives_conditions_and_methods() {
        let new = r#"{"reflection": [
            {"type": {"proxy": ["a.I"]}},
            {"type": "a.A", "condition": {"typeReached": "a.C"}, "methods": [{"name": "run"}],
             "allPublicConstructors": true}
        ]}"#;
        let calls = Calls::Named(vec!["run".into(), "<init>".into()]);
        let expected = Declaration { class: "a/A".into(), condition: Some("a/C".into()), calls };
        assert_eq!(in_metadata("reachability-metadata.json", || new), [expected]);
        let expected = Declaration { class: "a/B".into(), condition: None, calls: Calls::All };
        assert_eq!(
            in_metadata("reflect-config.json", || r#"[{"name": "a.B", "allDeclaredMethods": true}]"#),
            [expected]
        );
        assert_eq!(in_metadata("reflect-config.json", || "[{"), []);
    }
}
