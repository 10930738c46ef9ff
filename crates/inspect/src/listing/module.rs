//! The `Module` attribute (JVMS 4.7.25).

use classfile::{Reader, Result};

use super::Lister;
use super::flags::{self, Item};

impl Lister<'_> {
    pub(super) fn module(&mut self, data: &mut Reader<'_>) -> Result<()> {
        let pool = self.pool;
        let versioned = |data: &mut Reader<'_>, item| {
            let (name, flags, version) = (pool.any(data.u16()?), data.u16()?, data.u16()?);
            let version = if version == 0 { String::new() } else { format!("@{}", pool.utf8(version)) };
            Ok(format!("{name}{version}{}", flags::suffix(item, flags)))
        };
        let list = |data: &mut Reader<'_>, word: &str| {
            let names = data.list(|data| Ok(pool.any(data.u16()?)))?;
            Ok(if names.is_empty() { String::new() } else { format!(" {word} {}", names.join(", ")) })
        };
        self.section(format_args!("Module: {}", versioned(data, Item::Other)?), |this| {
            for _ in 0..data.u16()? {
                this.line(format_args!("requires {}", versioned(data, Item::Requires)?));
            }
            for directive in ["exports", "opens"] {
                for _ in 0..data.u16()? {
                    let (package, flags) = (pool.any(data.u16()?), flags::suffix(Item::Other, data.u16()?));
                    this.line(format_args!("{directive} {package}{}{flags}", list(data, "to")?));
                }
            }
            data.table::<u16>()?.iter().for_each(|service| this.line(format_args!("uses {}", pool.class(service))));
            for _ in 0..data.u16()? {
                this.line(format_args!("provides {}{}", pool.class(data.u16()?), list(data, "with")?));
            }
            Ok(())
        })
    }
}
