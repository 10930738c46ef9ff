//! The tables of local variables and of their generic types (JVMS 4.7.13, 4.7.14).

use super::{check_field, check_field_name};
use crate::error::ensure;
use crate::mutf8::to_str;
use crate::{ClassFile, Code, Error, Kind, LocalVariable, Result};

const VARIABLES: &str = "LocalVariableTable";
const TYPES: &str = "LocalVariableTypeTable";

/// What tells one variable from another.
fn identity(row: LocalVariable) -> [u16; 4] {
    [row.start.0, row.length, row.name, row.slot]
}

pub(super) fn check(class: &ClassFile, code: &Code) -> Result<()> {
    code.local_variables().try_for_each(|row| check_row(class, code, row, VARIABLES))?;
    code.local_variable_types().try_for_each(|row| check_row(class, code, row, TYPES))?;
    let mut variables: Vec<_> = code.local_variables().map(identity).collect();
    // `java` ignores the types in a method that lists no variable.
    if class.version.major < 49 || variables.is_empty() {
        return Ok(());
    }
    let mut typed: Vec<_> = code.local_variable_types().map(identity).collect();
    let name = |&[_, _, name, _]: &[u16; 4]| to_str(class.constants.utf8(name).unwrap_or_default());
    for (rows, table) in [(&mut variables, VARIABLES), (&mut typed, TYPES)] {
        rows.sort_unstable();
        for [row, next] in rows.array_windows() {
            ensure!(row != next, "Duplicated {table} attribute entry for '{}'", name(row));
        }
    }
    typed.iter().find(|row| variables.binary_search(row).is_err()).map_or(Ok(()), |stray| {
        let (name, class) = (name(stray), to_str(class.name));
        Err(Error::Format(format!("LVTT entry for '{name}' in class file {class} does not match any LVT entry")))
    })
}

fn check_row(class: &ClassFile, code: &Code, row: LocalVariable, table: &str) -> Result<()> {
    let (start, length) = (row.start.index(), usize::from(row.length));
    ensure!(start < code.bytes.len(), "Invalid start_pc {start} in {table}");
    ensure!(start + length <= code.bytes.len(), "Invalid length {length} in {table}");
    let text = |role, index| {
        let text = class.constants.utf8(index);
        text.map_err(|_| Error::format(format_args!("{role} index {index} in {table} has bad constant type")))
    };
    let (name, descriptor) = (text("Name", row.name)?, text("Signature", row.descriptor)?);
    let slots = if table == TYPES {
        check_field_name(name, class.version.major).map(|()| 1)?
    } else {
        check_field(name, descriptor, class.version.major).map(|()| Kind::of(descriptor).slots())?
    };
    ensure!(usize::from(row.slot) + slots <= code.max_locals.into(), "Invalid index {} in {table}", row.slot);
    Ok(())
}
