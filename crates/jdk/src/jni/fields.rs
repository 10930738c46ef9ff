//! Reading and writing fields. The same functions serve static ones, for which C passes the class.

use super::classes::Id;
use super::{CType, Interface, Reference, enter_value, perform};

pub(super) extern "C" fn get<T: CType>(_: Interface, object: Reference, id: Id) -> T {
    enter_value(|env| Ok(env.field(object.get(env), id.field())))
}

pub(super) extern "C" fn set<T: CType>(_: Interface, object: Reference, id: Id, value: T) {
    perform(|env| {
        env.set_field(object.get(env), id.field(), value.to_value(env));
        Ok(())
    });
}

/// Like `putfield`, it keeps only the lowest bit.
pub(super) extern "C" fn set_boolean(jni: Interface, object: Reference, id: Id, value: u8) {
    set(jni, object, id, value & 1);
}
