//! The function tables, in the order of `jni.h`.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::OnceLock;

use super::calls::{self, CONSTRUCT, NONVIRTUAL, STATIC, VIRTUAL};
use super::{
    Interface, Reference, arrays, binding, classes, exceptions, fields, invocation, objects, references, release_copy,
    strings,
};

/// Appends the addresses of functions.
macro_rules! add {
    ($table:ident: $($function:expr),* $(,)?) => { $table.extend([$($function as *const () as usize),*]) };
}

/// Appends functions for each of JNI's types in turn, with `T` standing for the type.
macro_rules! for_each {
    (number $($rest:tt)*) => { for_each!([i8, u16, i16, i32, i64, f32, f64] $($rest)*) };
    (primitive $($rest:tt)*) => { for_each!([u8] $($rest)*); for_each!(number $($rest)*) };
    (value $($rest:tt)*) => { for_each!([Reference] $($rest)*); for_each!(primitive $($rest)*) };
    (result $($rest:tt)*) => { for_each!(value $($rest)*); for_each!([()] $($rest)*) };
    ([$($type:ty),*] $T:ident => $add:expr) => { $({ type $T = $type; $add; })* };
}

/// What a `JavaVM*` points to. It tells a thread that C started which isolate to attach to.
#[repr(C)]
pub(super) struct JavaVm {
    functions: &'static usize,
    pub(super) isolate: &'static vm::Isolate,
}

impl Default for JavaVm {
    fn default() -> Self {
        static FUNCTIONS: OnceLock<Vec<usize>> = OnceLock::new();
        let functions = FUNCTIONS.get_or_init(|| {
            let mut table = vec![0; 3];
            add!(table: invocation::destroy, invocation::attach::<false>, invocation::detach, invocation::get_env);
            add!(table: invocation::attach::<true>);
            table
        });
        Self { functions: &functions[0], isolate: vm::isolate() }
    }
}

impl vm::Component for JavaVm {}

pub(super) fn java_vm() -> Interface {
    Interface(NonNull::from(vm::isolate().state::<JavaVm>()).cast())
}

/// Each thread has its own, since libraries tell threads apart by it. It outlasts the destructors of the thread's keys.
pub(super) fn jni_env() -> Interface {
    static FUNCTIONS: OnceLock<Vec<usize>> = OnceLock::new();
    thread_local!(static JNI_ENV: Cell<Option<&'static usize>> = const { Cell::new(None) });
    JNI_ENV.with(|own| {
        own.set(FUNCTIONS.get_or_init(jni_functions).first());
        Interface(NonNull::from(own).cast())
    })
}

fn jni_functions() -> Vec<usize> {
    let [call_virtual, call_nonvirtual, call_static, construct] =
        [VIRTUAL, NONVIRTUAL, STATIC, CONSTRUCT].map(calls::variadic);
    let mut table = vec![0; 4];
    add!(table: invocation::version, classes::define, classes::find);
    add!(table: classes::from_reflected_method, classes::from_reflected_field, classes::to_reflected_method);
    add!(table: classes::superclass, classes::is_assignable, classes::to_reflected_field);
    add!(table: exceptions::throw, exceptions::throw_new, exceptions::occurred, exceptions::describe);
    add!(table: exceptions::clear, exceptions::fatal_error, references::push_frame, references::pop_frame);
    add!(table: references::new_global, references::delete_root, references::delete_local, objects::is_same);
    add!(table: references::new_local, references::ensure_capacity, objects::allocate);
    add!(table: construct, calls::with_list::<Reference, CONSTRUCT>, calls::with_array::<Reference, CONSTRUCT>);
    add!(table: objects::class_of, objects::is_instance);

    add!(table: classes::method_id::<false>);
    for_each!(result T => add!(table: call_virtual, calls::with_list::<T, VIRTUAL>, calls::with_array::<T, VIRTUAL>));
    for_each!(result T => {
        add!(table: call_nonvirtual, calls::nonvirtual_with_list::<T>, calls::nonvirtual_with_array::<T>)
    });
    add!(table: classes::field_id::<false>);
    for_each!(value T => add!(table: fields::get::<T>));
    add!(table: fields::set::<Reference>, fields::set_boolean);
    for_each!(number T => add!(table: fields::set::<T>));

    add!(table: classes::method_id::<true>);
    for_each!(result T => add!(table: call_static, calls::with_list::<T, STATIC>, calls::with_array::<T, STATIC>));
    add!(table: classes::field_id::<true>);
    for_each!(value T => add!(table: fields::get::<T>));
    add!(table: fields::set::<Reference>, fields::set_boolean);
    for_each!(number T => add!(table: fields::set::<T>));

    add!(table: strings::new, strings::length, strings::chars, release_copy);
    add!(table: strings::new_utf, strings::utf_length, strings::utf_chars, release_copy);

    add!(table: arrays::length, arrays::new_objects, arrays::element, arrays::set_element);
    for_each!(primitive T => add!(table: arrays::new::<T>));
    for_each!(primitive T => add!(table: arrays::elements::<T>));
    for_each!(primitive T => add!(table: arrays::release_elements::<T>));
    for_each!(primitive T => add!(table: arrays::region::<T>));
    for_each!(primitive T => add!(table: arrays::set_region::<T>));

    add!(table: binding::register, binding::unregister, objects::monitor_enter, objects::monitor_exit);
    add!(table: invocation::java_vm, strings::region, strings::utf_region);
    add!(table: arrays::critical, arrays::release_critical, strings::chars, release_copy);
    add!(table: references::new_weak, references::delete_root, exceptions::check);
    add!(table: objects::new_direct_buffer, objects::direct_buffer_address, objects::direct_buffer_capacity);
    add!(table: references::kind_of, classes::module, objects::is_virtual_thread, strings::long_utf_length);
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_have_the_indices_that_the_specification_gives() {
        let table = jni_functions();
        let expected = [
            (33, classes::method_id::<false> as *const ()),
            (94, classes::field_id::<false> as _),
            (113, classes::method_id::<true> as _),
            (163, strings::new as _),
            (215, binding::register as _),
            (235, strings::long_utf_length as _),
        ];
        expected.into_iter().for_each(|(index, function)| assert_eq!(table[index], function as usize, "{index}"));
        assert_eq!(table.len(), 236);
    }
}
