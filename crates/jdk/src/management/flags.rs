//! `com.sun.management.internal.Flag`. Libraries ask for HotSpot's flags to estimate the sizes of objects, so goblet
//! answers those that are true of it. None can be changed.

use heap::Collector;
use vm::bindings::{flag, vm_option_origin};
use vm::{Env, Handle, Kind, Natives, Result, Value, isolate, natives, nothing};

const CLASS: &str = "com/sun/management/internal/Flag";

pub(super) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("getFlags", "([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I", get_flags),
        ("getInternalFlagCount", "()I", |_: &mut Env| flags().len() as i32),
        ("initialize", "()V", nothing),
    ]
);

fn flags<'s>() -> [(&'static str, Kind, Value<'s>); 11] {
    let options = crate::options();
    // Zero stands for the default, which is the heap's maximum.
    let direct_memory = options.property("sun.nio.MaxDirectMemorySize").and_then(|size| size.parse().ok());
    [
        ("DisableExplicitGC", Kind::Boolean, (!options.explicit_gc).into()),
        ("ExitOnOutOfMemoryError", Kind::Boolean, options.exit_when_full.into()),
        ("MaxDirectMemorySize", Kind::Long, Value::Long(direct_memory.unwrap_or(0))),
        ("MaxHeapSize", Kind::Long, Value::Long(isolate().heap.statistics().max as i64)),
        ("MaxMetaspaceSize", Kind::Long, Value::Long(options.max_metadata as i64)),
        ("ObjectAlignmentInBytes", Kind::Long, Value::Long(abi::object::ALIGNMENT.into())),
        ("ReservedCodeCacheSize", Kind::Long, Value::Long(vm::code::occupancy().max as i64)),
        ("ThreadStackSize", Kind::Long, Value::Long(isolate().config.stack_size as i64 >> 10)),
        ("UseCompactObjectHeaders", Kind::Boolean, true.into()),
        ("UseCompressedClassPointers", Kind::Boolean, true.into()),
        ("UseCompressedOops", Kind::Boolean, true.into()),
    ]
}

/// Without `names`, all flags. Returns how many it found.
fn get_flags(env: &mut Env, names: Option<Handle>, result: Handle) -> Result<i32> {
    vm_option_origin::CLASS.initialize(env)?;
    let texts =
        |names: Handle| (0..names.length()).filter_map(|index| Some(env.string(env.element(names, index)?))).collect();
    let names: Option<Vec<String>> = names.map(texts);
    let mut found = 0;
    for (name, kind, value) in flags() {
        if names.as_ref().is_none_or(|names| names.iter().any(|wanted| wanted == name)) {
            let (name, value, origin) =
                (env.new_string(name)?, env.boxed(kind, value)?, vm_option_origin::OTHER.get(env).into());
            let flag = flag::NEW.construct(env, &[name.into(), value.into(), false.into(), false.into(), origin])?;
            env.set_element(result, found, flag);
            found += 1;
        }
    }
    Ok(found as i32)
}
