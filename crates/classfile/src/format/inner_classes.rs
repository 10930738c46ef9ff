//! The attributes that say where a class is declared (JVMS 4.7.6, 4.7.7).

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, refuse_module};
use crate::error::ensure;
use crate::{ClassFile, Result, Table, access};

impl Checker<'_> {
    pub(super) fn inner_classes(&self) -> Result<()> {
        let mut seen = FxHashSet::default();
        for entry in self.class.inner_classes.iter() {
            ensure!(self.major < 49 || seen.insert(entry), "Duplicate entry in InnerClasses attribute");
            let (inner, outer, name) = (entry.inner_class, entry.outer_class, entry.name);
            ensure!(self.is_class(inner), "inner_class_info_index {inner} has bad constant type");
            if outer != 0 {
                ensure!(self.is_class(outer), "outer_class_info_index {outer} has bad constant type");
                ensure!(!self.class.constants.class_name(outer)?.starts_with(b"["), "Outer class is an array class");
            }
            ensure!(name == 0 || self.is_utf8(name), "inner_name_index {name} has bad constant type");
            ensure!(inner != outer, "Class is both outer and inner class");
            refuse_module(if self.major >= 53 { entry.access } else { 0 })?;
            self.class_flags(entry.access & access::INNER_CLASS_FLAGS)?;
        }
        Ok(())
    }
}

/// `java` ignores `InnerClasses` if it lists a class twice or nests one in itself, and `EnclosingMethod` if it is absent.
pub(super) fn drop_unsound(class: &mut ClassFile) {
    if class.enclosing_method.is_some()
        && !(Checker { class, major: class.version.major }).has(class.attributes, b"InnerClasses")
    {
        class.enclosing_method = None;
    }
    let name = |index| class.constants.class_name(index).ok();
    let rows = || class.inner_classes.iter();
    // Each class's outer class, and the walk outwards that has passed it.
    let mut outers: FxHashMap<_, _> =
        rows().map(|row| (name(row.inner_class), (name(row.outer_class), None))).collect();
    let has_cycle = rows().enumerate().any(|(walk, row)| {
        let mut current = name(row.inner_class);
        while let Some((outer, passed)) = outers.get_mut(&current) {
            if let Some(earlier) = *passed {
                return earlier == walk;
            }
            (current, *passed) = (*outer, Some(walk));
        }
        false
    });
    let has_repeat = || rows().map(|row| row.inner_class).collect::<FxHashSet<_>>().len() < class.inner_classes.len();
    if has_cycle || (outers.len() < class.inner_classes.len() && has_repeat()) {
        class.inner_classes = Table::default();
    }
}
