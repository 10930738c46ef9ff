//! `-Xlog`, and the older options that stand for it.

use logging::{Log, OpenError, Setting};

use super::{OptionError, Options};

/// What follows `-Xlog:` in the option that means the same.
fn modern_form(option: &str) -> Option<String> {
    Some(match option {
        "-Xlog" => "all".to_owned(),
        "-verbose:gc" => "gc".to_owned(),
        "-verbose" | "-verbose:class" => "class+load".to_owned(),
        _ => option.strip_prefix("-Xlog:").filter(|rest| !is_no_selection(rest))?.to_owned(),
    })
}

/// `async` only trades the order of lines for speed.
fn is_no_selection(text: &str) -> bool {
    matches!(text, "async" | "async:drop" | "async:stall" | "help")
}

impl Options {
    /// Checks `option`, and returns whether it is one of these. [`Options::open_log`] reads it again.
    pub(super) fn apply_log(&mut self, option: &str) -> Result<bool, OptionError> {
        let Some(text) = modern_form(option) else {
            if option == "-Xlog:help" {
                self.warnings.push(format!(
                    "the syntax is `-Xlog:WHAT:OUTPUT:DECORATORS:OPTIONS`\n{}",
                    Log::default().describe()
                ));
            }
            return Ok(
                option.starts_with("-Xlog:") || option.strip_prefix("-Xloggc:").is_some_and(|file| !file.is_empty())
            );
        };
        let setting = Setting::parse(&text).map_err(|error| OptionError::BadLog(option.into(), error))?;
        let idle = setting.idle_selections().map(|it| format!("`{it}` in `{option}` selects nothing that goblet logs"));
        self.warnings.extend(idle);
        Ok(true)
    }

    /// The options that shape an executable's log are not for the VM of its build.
    #[inline]
    pub(crate) fn open_log(&self) -> Result<Log, OpenError> {
        let log = Log::default();
        if !self.building && !self.vm_arguments.is_empty() {
            self.log_settings().iter().try_for_each(|setting| log.configure(setting))?;
        }
        Ok(log)
    }

    fn log_settings(&self) -> Vec<Setting> {
        let mut texts: Vec<_> = self.vm_arguments.iter().filter_map(|option| modern_form(option)).collect();
        let file = self.vm_arguments.iter().rev().find_map(|option| option.strip_prefix("-Xloggc:"));
        let [is_brief, is_detailed] = ["PrintGC", "PrintGCDetails"].map(|name| self.switch(name) == Some(true));
        if file.is_some() || is_brief || is_detailed {
            let output = file.map(|file| format!("file=\"{}\"", file.trim_matches('"'))).unwrap_or_default();
            texts.push(format!("{}:{output}", if is_detailed { "gc*" } else { "gc" }));
        }
        texts.iter().filter_map(|text| Setting::parse(text).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use logging::{Level, Tags};

    use crate::options::tests::parse;

    #[test]
    fn older_options_choose_the_same_messages() {
        let wanted = |line| {
            let log = parse(line).unwrap().open_log().unwrap();
            [Tags::Gc, Tags::GcHeap, Tags::ClassLoad].map(|tags| log.wants(tags, Level::Info))
        };
        assert_eq!(wanted("-verbose:gc -Xlog:async"), [true, false, false]);
        assert_eq!(wanted("-XX:+PrintGCDetails -verbose"), [true, true, true]);
        assert_eq!(wanted("-Xlog -Xlog:disable -Xlog:gc+heap:stderr"), [false, true, false]);
        assert_eq!(wanted("-Xloggc:/dev/null"), [true, false, false]);
    }

    #[test]
    fn a_mistake_is_an_error_and_what_only_java_logs_is_a_warning() {
        assert!(parse("-Xlog:gcc").is_err());
        assert_eq!(parse("-Xlog:gc*,cds,os=off").unwrap().warnings.len(), 1);
    }
}
