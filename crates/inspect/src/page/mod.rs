//! Web pages that are one file each. They have no script, and their policy forbids running or fetching anything.

mod compilation;
mod report;
mod treemap;

use std::fmt::{self, Display, Formatter, Write};
use std::time::Duration;

pub use self::compilation::compilations;
pub use self::report::report;
use crate::units::{percent, time};

/// Shows as text whatever it holds, in an element or in a quoted attribute.
pub(crate) struct Text<'a>(pub(crate) &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        classfile::printable(self.0).chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// Appends formatted markup. Whatever is not a number or a constant goes in as [`Text`].
macro_rules! put {
    ($html:expr, $($format:tt)+) => {
        _ = std::fmt::Write::write_fmt(&mut *$html, format_args!($($format)+))
    };
}
use put;

fn page(title: &str, body: impl FnOnce(&mut String)) -> String {
    let mut html = format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{}</style>\n<main>\n",
        Text(title),
        include_str!("style.css"),
    );
    body(&mut html);
    html + "</main>\n</html>\n"
}

/// A row of large numbers, each over its meaning.
fn figures(html: &mut String, figures: &[(String, &str)]) {
    put!(html, "<div class=figures>");
    figures.iter().for_each(|(value, meaning)| put!(html, "<div><b>{}</b>{}</div>", Text(value), Text(meaning)));
    put!(html, "</div>\n");
}

/// A bar for each phase, which starts where the one before it ends.
fn timeline(html: &mut String, phases: &[(String, Duration)]) {
    let total: f64 = phases.iter().map(|(_, spent)| spent.as_secs_f64()).sum();
    let mut start = 0.0;
    put!(html, "<table class=timeline>\n");
    for (name, spent) in phases {
        let share = percent(spent.as_secs_f64(), total);
        put!(html, "<tr><td>{}<td class=number>{}<td class=number>{share:.0}%", Text(name), time(*spent));
        put!(html, "<td class=track><i style=\"margin-left:{start:.2}%;width:{share:.2}%\"></i>\n");
        start += share;
    }
    put!(html, "</table>\n");
}

/// Writes what a tab shows.
type Panel<'a> = &'a dyn Fn(&mut String);

/// Panels of which one shows at a time. `group` is unique in the page.
fn tabs(html: &mut String, group: &str, panels: &[(&str, Panel<'_>)]) {
    put!(html, "<div class=tabs>\n");
    for (position, (title, panel)) in panels.iter().enumerate() {
        let checked = if position == 0 { " checked" } else { "" };
        put!(html, "<label><input type=radio name={group}{checked}>{}</label>\n<div>\n", Text(title));
        panel(html);
        put!(html, "</div>\n");
    }
    put!(html, "</div>\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_an_element_or_an_attribute() {
        assert_eq!(Text("</a>\"'&\x1b").to_string(), r"&#60;/a&#62;&#34;&#39;&#38;\u001b");
    }
}
