//! Truffle's packages reach each other through objects that it makes by name, which no analysis would find.

use vm::link::resolve_class;
use vm::meta::Constant;
use vm::{Env, Link, Loader, Method, Result, Symbol};

const ACCESSOR: &str = "com/oracle/truffle/api/impl/Accessor";

/// The constructors of those objects. Each abstract class nested in `Accessor` names its implementation in a constant.
pub fn accessor_constructors(env: &mut Env, loader: Link<Loader>) -> Result<Vec<Link<Method>>> {
    let accessor = env.require_class(loader, Symbol::new(ACCESSOR))?;
    let mut constructors = Vec::new();
    for &index in accessor.info.nest_members.as_slice() {
        let support = resolve_class(env, accessor, index)?;
        let name = support.field_named("IMPL_CLASS_NAME").map(|field| support.constant(field.constant_value as u16));
        if let Some(Constant::String(name)) = name {
            let implementation = env.require_class(loader, Symbol::new(name.to_string().replace('.', "/")))?;
            constructors.extend(implementation.method_named("<init>", "()V"));
        }
    }
    Ok(constructors)
}
