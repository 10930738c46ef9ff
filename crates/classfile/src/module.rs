//! The `Module` attribute (JVMS 4.7.25), as far as choosing modules needs it.

use crate::reader::Reader;
use crate::{Result, Table};

/// A module's directives, as constant indices. Qualified exports and opens are left to the class library.
#[derive(Clone, Debug)]
pub struct Module<'a> {
    /// A `Module` constant.
    pub name: u16,
    pub flags: u16,
    pub version: u16,
    pub requires: Table<'a, Requires>,
    /// The `Package` constants that it exports to all modules.
    pub exports: Vec<u16>,
    /// `Class` constants.
    pub uses: Table<'a, u16>,
    pub provides: Vec<Provides<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requires {
    /// A `Module` constant.
    pub module: u16,
    pub flags: u16,
    pub version: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct Provides<'a> {
    /// A `Class` constant, as each of the providers is.
    pub service: u16,
    pub providers: Table<'a, u16>,
}

impl<'a> Module<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let (name, flags, version) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let requires = reader.table()?;
        let mut unqualified = || -> Result<Vec<u16>> {
            let all = reader.list(|reader| Ok((reader.u16()?, reader.u16()?, reader.table::<u16>()?)))?;
            Ok(all.into_iter().filter(|(_, _, targets)| targets.is_empty()).map(|(package, ..)| package).collect())
        };
        let (exports, _opens) = (unqualified()?, unqualified()?);
        let uses = reader.table()?;
        let provides = reader.list(|reader| Ok(Provides { service: reader.u16()?, providers: reader.table()? }))?;
        Ok(Module { name, flags, version, requires, exports, uses, provides })
    }
}
