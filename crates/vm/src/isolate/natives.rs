//! The tables of native methods that an isolate is given, and how a method names its entry in them.

use crate::{Config, Env, Link, Method, Result, Symbol, isolate};

/// The implementation of one method. It may also replace a method that has bytecode.
pub struct Native {
    pub name: &'static str,
    pub descriptor: &'static str,
    /// Takes the arguments from the thread and returns the bits of the result.
    pub call: fn(&mut Env, Link<Method>) -> Result<u64>,
}

/// The natives of one class.
pub struct Natives {
    pub class: &'static str,
    pub methods: &'static [Native],
}

/// The JDK's groups of tables are followed by those of other libraries.
#[inline]
fn group(number: usize) -> &'static [Natives] {
    let Config { natives, extensions, .. } = &isolate().config;
    match number.checked_sub(natives.len()) {
        None => natives[number],
        Some(added) if added < extensions.jdk_natives.len() => extensions.jdk_natives[added],
        Some(added) => extensions.natives[added - extensions.jdk_natives.len()],
    }
}

/// The tables for one class. A method keeps the position of its native, since an image can hold no address.
#[derive(Default)]
pub(crate) struct ClassNatives(Vec<(u32, &'static Natives)>);

impl ClassNatives {
    pub(crate) fn of(class: Symbol, is_jdk: bool) -> Self {
        let count = isolate().config.natives.len() + isolate().config.extensions.jdk_natives.len();
        let groups = if is_jdk { 0..count } else { count..count + isolate().config.extensions.natives.len() };
        let groups = groups.map(|number| (group(number), number as u32));
        let tables =
            groups.flat_map(|(tables, group)| (0u32..).map(move |table| group << 24 | table << 12).zip(tables));
        Self(tables.filter(|(_, table)| class == table.class).collect())
    }

    /// The value for [`Method::native`].
    pub(crate) fn find(&self, name: Symbol, descriptor: Symbol) -> Option<u32> {
        self.0.iter().find_map(|(position, table)| {
            let index =
                table.methods.iter().position(|native| name == native.name && descriptor == native.descriptor)?;
            Some(position + index as u32 + 1)
        })
    }
}

impl Native {
    /// The native for one less than a value of [`Method::native`].
    #[inline]
    pub(crate) fn at(position: usize) -> &'static Self {
        &group(position >> 24)[position >> 12 & 0xfff].methods[position & 0xfff]
    }
}
