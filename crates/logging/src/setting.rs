//! The syntax of `-Xlog:WHAT:OUTPUT:DECORATORS:OPTIONS`.

use crate::decorators::Decorators;
use crate::file::Rotation;
use crate::tags::{Level, Tags, is_tag};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("`{0}` is not a log tag")]
    Tag(String),
    #[error("`{0}` is not a level: choose off, trace, debug, info, warning or error")]
    Level(String),
    #[error("`{0}` is not a decorator: choose none, or among {names}", names = Decorators::all().names())]
    Decorator(String),
    #[error("`{0}` is not an output: choose stdout, stderr or file=NAME")]
    Output(String),
    #[error("`{0}` is not an option of this output: a file takes filecount=0..1000 and filesize=SIZE")]
    Option(String),
    #[error("a quote is not closed")]
    Quote,
}

/// One option: a change to one output.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Later ones win.
    pub(crate) selections: Vec<Selection>,
    pub(crate) output: OutputName,
    pub(crate) decorators: Option<Decorators>,
    pub(crate) rotation: Rotation,
    pub(crate) folds_lines: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OutputName {
    Stdout,
    Stderr,
    File(String),
    /// As `VM.log list` numbers them.
    Numbered(usize),
    /// `-Xlog:disable`.
    All,
}

#[derive(Clone, Debug)]
pub(crate) struct Selection {
    text: String,
    pub(crate) sets: Vec<Tags>,
    pub(crate) level: Level,
}

impl Setting {
    /// `text` follows `-Xlog:`.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        if text == "disable" {
            return Ok(Self { output: OutputName::All, ..Self::parse("all=off")? });
        }
        if !text.matches('"').count().is_multiple_of(2) {
            return Err(SyntaxError::Quote);
        }
        let mut is_quoted = false;
        let mut parts = text.splitn(4, |letter| {
            is_quoted ^= letter == '"';
            letter == ':' && !is_quoted
        });
        let [what, output, decorators, options] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        Self::from_parts(if what.is_empty() { "all" } else { what }, output, decorators, options)
    }

    /// An empty part changes nothing, and the empty output is the standard one.
    pub fn from_parts(what: &str, output: &str, decorators: &str, options: &str) -> Result<Self, SyntaxError> {
        let decorators = Some(decorators).filter(|list| !list.is_empty()).map(Decorators::parse).transpose();
        let mut setting = Self {
            selections: what.split_terminator(',').map(Selection::parse).collect::<Result<_, _>>()?,
            output: OutputName::parse(output).ok_or_else(|| SyntaxError::Output(output.into()))?,
            decorators: decorators.map_err(|name| SyntaxError::Decorator(name.into()))?,
            rotation: Rotation::default(),
            folds_lines: None,
        };
        for option in options.split_terminator(',') {
            setting.apply(option).ok_or_else(|| SyntaxError::Option(option.into()))?;
        }
        Ok(setting)
    }

    fn apply(&mut self, option: &str) -> Option<()> {
        let is_file = matches!(self.output, OutputName::File(_));
        match option.split_once('=')? {
            ("foldmultilines", value) => self.folds_lines = Some(value.parse().ok()?),
            ("filecount", value) if is_file => self.rotation.count = value.parse().ok().filter(|&it| it <= 1000)?,
            ("filesize", value) if is_file => {
                let digits = value.trim_end_matches(char::is_alphabetic);
                let unit =
                    ["", "k", "m", "g", "t"].iter().position(|it| it.eq_ignore_ascii_case(&value[digits.len()..]));
                self.rotation.size = digits.parse::<u64>().ok()?.checked_mul(1 << (10 * unit?))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// The selections that ask for messages which `java` has and goblet lacks.
    pub fn idle_selections(&self) -> impl Iterator<Item = &str> {
        self.selections.iter().filter(|it| it.sets.is_empty() && it.level <= Level::Info).map(|it| it.text.as_str())
    }
}

impl OutputName {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "" | "stdout" => Self::Stdout,
            "stderr" => Self::Stderr,
            _ if let Some(number) = text.strip_prefix('#') => Self::Numbered(number.parse().ok()?),
            _ if !text.starts_with("file=") && text.split('"').next()?.contains('=') => return None,
            _ => {
                let name = text.strip_prefix("file=").unwrap_or(text).trim_matches('"');
                Self::File(Some(name).filter(|name| !name.is_empty())?.to_owned())
            }
        })
    }
}

impl Selection {
    /// `gc+heap` is exactly that set, and `gc+heap*` each set that has both.
    fn parse(text: &str) -> Result<Self, SyntaxError> {
        let lowercase = text.to_ascii_lowercase();
        let (tags, level) = lowercase.split_once('=').unwrap_or((&lowercase, "info"));
        let level =
            Level::ALL.into_iter().find(|it| it.name() == level).ok_or_else(|| SyntaxError::Level(level.into()))?;
        let is_open = tags == "all" || tags.ends_with('*');
        let wanted: Vec<_> = tags.strip_suffix('*').unwrap_or(tags).split('+').filter(|_| tags != "all").collect();
        if let Some(&unknown) = wanted.iter().find(|name| !is_tag(name)) {
            return Err(SyntaxError::Tag(unknown.into()));
        }
        let matches = |set: &Tags| {
            let names: Vec<_> = set.names().split(',').collect();
            wanted.iter().all(|name| names.contains(name)) && (is_open || names.len() == wanted.len())
        };
        Ok(Self { text: text.into(), sets: Tags::ALL.iter().copied().filter(matches).collect(), level })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_part() {
        let setting = Setting::parse(r#"heap+GC,start*=debug,cds,os=off:file="a:b=c":p,u:filesize=2K"#).unwrap();
        let selected: Vec<_> = setting.selections.iter().map(|it| (&it.sets[..], it.level)).collect();
        assert_eq!(selected[..2], [(&[Tags::GcHeap][..], Level::Info), (&[Tags::GcStart], Level::Debug)]);
        assert_eq!(setting.idle_selections().collect::<Vec<_>>(), ["cds"]);
        assert_eq!(setting.output, OutputName::File("a:b=c".into()));
        assert_eq!(setting.rotation, Rotation { count: 5, size: 2048 });
        assert_eq!(setting.decorators.unwrap().names(), "uptime,pid");
        assert_eq!(Setting::parse("::none").unwrap().selections[0].sets, Tags::ALL);
    }

    #[test]
    fn refuses_what_java_refuses() {
        let lines = r#"gcc gc=loud gc+ gc:socket=1 gc:file= gc::clock gc:::filecount=1 gc:f::filecount=1001
                       gc:f::filesize=1x gc:f::filesize=é gc:f::size gc:"f"#;
        lines.split_whitespace().for_each(|line| assert!(Setting::parse(line).is_err(), "{line}"));
    }
}
