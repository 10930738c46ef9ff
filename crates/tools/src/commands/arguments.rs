//! The parameters of a command, and the reading of a line by them.
//!
//! Spaces separate the words, and quotes of either kind group them. An option is `NAME` or `NAME=VALUE`, anywhere in the
//! line. Any other word is the next positional argument.

use std::borrow::Cow;

use super::Source;

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub(crate) name: Cow<'static, str>,
    pub(crate) description: Cow<'static, str>,
    /// As the bean gives it: `BOOLEAN`, `INT`, `STRING` or `FILE`, in which `%p` stands for the process's id.
    pub(crate) kind: Cow<'static, str>,
    pub(crate) default: Option<Cow<'static, str>>,
    pub(crate) is_mandatory: bool,
    pub(crate) is_option: bool,
    pub(crate) is_multiple: bool,
}

impl Parameter {
    pub(crate) const fn option(name: &'static str, description: &'static str, kind: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            description: Cow::Borrowed(description),
            kind: Cow::Borrowed(kind),
            default: None,
            is_mandatory: false,
            is_option: true,
            is_multiple: false,
        }
    }

    pub(crate) const fn switch(name: &'static str, description: &'static str) -> Self {
        Self::option(name, description, "BOOLEAN")
    }

    pub(crate) const fn positional(name: &'static str, description: &'static str, kind: &'static str) -> Self {
        let mut parameter = Self::option(name, description, kind);
        (parameter.is_mandatory, parameter.is_option) = (true, false);
        parameter
    }

    pub(crate) const fn optional(mut self) -> Self {
        self.is_mandatory = false;
        self
    }

    /// The value in the form that [`Arguments`] keeps.
    fn check(&self, value: Option<&str>) -> Result<String, String> {
        let wrong = |kind| {
            let value = value.unwrap_or_default();
            format!("{kind} parsing error in command argument '{}'. Could not parse: {value}.", self.name)
        };
        match (&*self.kind, value) {
            ("BOOLEAN", None | Some("")) => Ok(true.to_string()),
            ("BOOLEAN", Some(value)) => {
                value.to_ascii_lowercase().parse::<bool>().map(|it| it.to_string()).map_err(|_| wrong("Boolean"))
            }
            (_, None) => Err(format!("The argument '{}' needs a value.", self.name)),
            ("INT", Some(value)) => value.parse::<i64>().map(|_| value.to_owned()).map_err(|_| wrong("Integer")),
            ("FILE", Some(value)) => Ok(jdk::with_process_id(value)),
            (_, Some(value)) => Ok(value.to_owned()),
        }
    }
}

/// What a line gave, with each value of its parameter's kind.
pub(crate) struct Arguments {
    pub(crate) source: Source,
    values: Vec<(&'static str, String)>,
}

impl Arguments {
    /// Fails with the reason.
    pub(super) fn parse(source: Source, parameters: &'static [Parameter], line: &str) -> Result<Self, String> {
        let mut arguments = Self { source, values: Vec::new() };
        let mut positional = parameters.iter().filter(|parameter| !parameter.is_option);
        for word in words(line)? {
            let (key, value) = word.split_once('=').map_or((&*word, None), |(key, value)| (key, Some(value)));
            let option = parameters.iter().find(|parameter| parameter.is_option && parameter.name == key);
            // A mistyped option must not become the name of a file.
            let mut next = || positional.next().filter(|it| it.kind != "FILE" || !word.starts_with('-') || word == "-");
            let found = option.map(|option| (option, value)).or_else(|| Some((next()?, Some(&*word))));
            let (parameter, value) = found.ok_or_else(|| format!("Unknown argument '{key}' in diagnostic command."))?;
            if arguments.text(&parameter.name).is_some() {
                return Err("Duplicates in diagnostic command arguments".to_owned());
            }
            arguments.values.push((&parameter.name, parameter.check(value)?));
        }
        match parameters.iter().find(|it| it.is_mandatory && arguments.text(&it.name).is_none()) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(arguments),
        }
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
    }

    /// The text, or the empty one.
    pub(crate) fn or_empty(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub(crate) fn number(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }
}

fn words(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for letter in line.chars() {
        match (quote, letter) {
            (None, ' ') => words.extend(word.take()),
            (None, '"' | '\'') => (quote, _) = (Some(letter), word.get_or_insert_default()),
            (Some(open), _) if open == letter => quote = None,
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    if quote.is_some() { Err("Format error in diagnostic command arguments".to_owned()) } else { Ok(words) }
}

/// The part of a command's help that its parameters give.
pub(super) fn syntax(name: &str, parameters: &[Parameter]) -> String {
    let (options, positional): (Vec<_>, Vec<_>) = parameters.iter().partition(|parameter| parameter.is_option);
    let mut text = format!("Syntax : {name}{}", if options.is_empty() { "" } else { " [options]" });
    for Parameter { name, is_mandatory, .. } in &positional {
        text += &if *is_mandatory { format!(" <{name}>") } else { format!(" [<{name}>]") };
    }
    text += "\n";
    for (heading, list) in [("Arguments:", positional), ("Options: (as <key> or <key>=<value>)", options)] {
        text.extend((!list.is_empty()).then(|| format!("\n{heading}\n")));
        for Parameter { name, description, kind, is_mandatory, .. } in list {
            text += &format!("\t{name} : {}{description} ({kind})\n", if *is_mandatory { "" } else { "[optional] " });
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::positional("file", "", "FILE"),
        Parameter::switch("-all", ""),
        Parameter::option("-gz", "", "INT"),
    ];

    #[test]
    fn options_stand_anywhere_and_quotes_group() {
        let arguments = Arguments::parse(Source::Attach, PARAMETERS, r#" -gz='3'  "a b=%%p" -all"#).unwrap();
        assert_eq!((arguments.text("file"), arguments.number("-gz")), (Some("a b=%p"), Some(3)));
        assert!(arguments.is_on("-all"));
        assert!(!Arguments::parse(Source::Attach, PARAMETERS, "-all=FALSE a").unwrap().is_on("-all"));
    }

    #[test]
    fn a_wrong_line_is_refused() {
        for line in ["", "-all", "a b", "-al", "a -all=1", "a -gz", "a -gz=x", "a -all -all", "'a"] {
            assert!(Arguments::parse(Source::Attach, PARAMETERS, line).is_err(), "{line}");
        }
    }
}
