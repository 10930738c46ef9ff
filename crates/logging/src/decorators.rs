//! What stands in brackets before each message.

use std::time::Duration;

use crate::host::{self, CalendarTime};
use crate::tags::{Level, Tags};

/// What the decorators know of a message.
pub(crate) struct Message {
    pub(crate) tags: Tags,
    pub(crate) level: Level,
    pub(crate) uptime: Duration,
}

type Decorator = (&'static str, &'static str, fn(&Message) -> String);

/// Each with its short name. A line has them in this order, whatever the option's was.
const ALL: [Decorator; 12] = [
    ("time", "t", |_| CalendarTime::local().to_string()),
    ("utctime", "utc", |_| CalendarTime::universal().to_string()),
    ("uptime", "u", |message| format!("{:.3}s", message.uptime.as_secs_f64())),
    ("timemillis", "tm", |_| format!("{}ms", host::since_1970().as_millis())),
    ("uptimemillis", "um", |message| format!("{}ms", message.uptime.as_millis())),
    ("timenanos", "tn", |_| format!("{}ns", host::monotonic().as_nanos())),
    ("uptimenanos", "un", |message| format!("{}ns", message.uptime.as_nanos())),
    ("hostname", "hn", |_| host::host_name()),
    ("pid", "p", |_| std::process::id().to_string()),
    ("tid", "ti", |_| host::thread_id().to_string()),
    ("level", "l", |message| message.level.name().to_owned()),
    ("tags", "tg", |message| message.tags.names().to_owned()),
];

/// For each decorator that is chosen, its greatest width so far, which keeps the messages in a column.
#[derive(Clone, Debug)]
pub(crate) struct Decorators([Option<u16>; ALL.len()]);

impl Default for Decorators {
    fn default() -> Self {
        Self::parse("uptime,level,tags").expect("these exist")
    }
}

impl Decorators {
    /// Fails with the name that it does not know.
    pub(crate) fn parse(list: &str) -> Result<Self, &str> {
        let mut chosen = [None; _];
        for name in list.split(',').filter(|_| !list.eq_ignore_ascii_case("none")) {
            let is_named = |(long, short, _): &Decorator| [long, short].iter().any(|it| it.eq_ignore_ascii_case(name));
            chosen[ALL.iter().position(is_named).ok_or(name)?] = Some(0);
        }
        Ok(Self(chosen))
    }

    pub(crate) fn all() -> Self {
        Self([Some(0); _])
    }

    pub(crate) fn names(&self) -> String {
        let names: Vec<_> = ALL.iter().zip(self.0).filter_map(|((name, ..), width)| width.map(|_| *name)).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(",") }
    }

    pub(crate) fn prefix(&mut self, message: &Message) -> String {
        let mut prefix = String::new();
        for ((.., describe), width) in ALL.iter().zip(&mut self.0) {
            let Some(width) = width else { continue };
            let text = describe(message);
            *width = (text.len() as u16).max(*width);
            prefix += &format!("[{text:0$}]", usize::from(*width));
        }
        if prefix.is_empty() { prefix } else { prefix + " " }
    }
}
