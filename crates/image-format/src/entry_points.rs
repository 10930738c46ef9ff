//! The table of a program's `@CEntryPoint` methods. An entry's number is that of its line.
//!
//! `java/nativeimage/goblet/nativeimage/lower/EntryPoint.java` writes the lines, each with the fields of an
//! [`EntryPoint`] in their order, and tabs between them.

/// What a call of an entry point does. The numbers are those of the parameters that name the isolate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    CallInThread(usize),
    CallInIsolate(usize),
    /// The built-in entry points, which run no method of the program.
    Create {
        returns_isolate: bool,
    },
    Attach(usize),
    CurrentThread(usize),
    IsolateOf(usize),
    Detach(usize),
    TearDown(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryPoint<'a> {
    /// The name that a library exports it by. Empty if there is none.
    pub symbol: &'a str,
    /// The internal name of the class.
    pub class: &'a str,
    /// A static method whose parameters and result are primitive, and are those of the C function.
    pub method: &'a str,
    pub descriptor: &'a str,
    /// Written as a word and a number.
    pub action: Action,
}

impl<'a> EntryPoint<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let [symbol, class, method, descriptor, action, number] = line.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let number = number.parse().ok()?;
        let action = match action {
            "THREAD" => Action::CallInThread(number),
            "ISOLATE" => Action::CallInIsolate(number),
            "CREATE_ISOLATE" => Action::Create { returns_isolate: number != 0 },
            "ATTACH_THREAD" => Action::Attach(number),
            "GET_CURRENT_THREAD" => Action::CurrentThread(number),
            "GET_ISOLATE" => Action::IsolateOf(number),
            "DETACH_THREAD" => Action::Detach(number),
            "TEAR_DOWN_ISOLATE" => Action::TearDown(number),
            _ => return None,
        };
        Some(Self { symbol, class, method, descriptor, action })
    }

    pub fn all(table: &'a str) -> impl Iterator<Item = Self> {
        table.lines().map(|line| Self::parse(line).expect("goblet has written the table"))
    }
}
