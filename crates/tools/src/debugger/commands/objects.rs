//! `ObjectReference`, `StringReference`, `ArrayReference`, `ArrayType` and `ModuleReference`.

use std::ops::Range;

use vm::bindings;
use vm::thread::stop_the_world;
use vm::{Env, Field, Handle, Kind, Known, Link};

use super::heap;
use crate::debugger::ids::{self, Typed};
use crate::debugger::invocation::{self, Target};
use crate::debugger::wire::{Error, Input, Outcome, Output, out_of_memory, require};
use crate::debugger::{arming, threads};

/// A static field, or one that `object` has.
fn field_of(env: &Env, object: Option<Handle>, input: &mut Input) -> Outcome<Link<Field>> {
    let field = input.field(env)?;
    let has_it = field.is_static() || object.is_some_and(|object| object.is_instance_of(field.holder));
    require(has_it, Error::InvalidField).map(|()| field)
}

pub(super) fn get_fields(env: &Env, object: Option<Handle>, input: &mut Input, out: &mut Output) -> Outcome {
    let fields = input.list(|input| field_of(env, object, input))?;
    out.list(fields, |out, field| out.value(env, Typed(field.kind, env.field(object, field))));
    Ok(())
}

pub(super) fn set_fields(env: &mut Env, object: Option<Handle>, input: &mut Input) -> Outcome {
    let stores = input.list(|input| {
        let field = field_of(env, object, input)?;
        Ok((field, input.untagged(env, field.kind)?.as_a(&field.descriptor)?))
    })?;
    stores.into_iter().for_each(|(field, value)| env.set_field(object, field, value));
    // A compiled loop may have loaded the field once and for all.
    arming::leave_compiled_frames(env);
    Ok(())
}

pub(super) fn object(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let id = input.long()?;
    let object = ids::find(env, id).ok_or(Error::InvalidObject);
    match number {
        // ReferenceType
        1 => _ = out.tagged_class(env, object?.class()),
        // GetValues
        2 => get_fields(env, Some(object?), input, out)?,
        // SetValues
        3 => set_fields(env, Some(object?), input)?,
        // MonitorInfo
        5 => monitor_info(env, object?, out),
        // InvokeMethod
        6 => {
            let (thread, class) = (input.thread(env)?, input.class(env)?);
            let is_static = Input(input.0).method(env)?.is_static();
            let target = if is_static { Target::Static } else { Target::Instance(object?) };
            invocation::request(env, (target, class, thread), input, out)?;
        }
        // DisableCollection
        7 => object.map(|_| ids::pin(env, id, 1))?,
        // EnableCollection
        8 => ids::pin(env, id, -1),
        // IsCollected
        9 => _ = require(id != 0, Error::InvalidObject).map(|()| out.boolean(object.is_err()))?,
        // ReferringObjects
        10 => _ = out.list(heap::referrers(env, object?, input.int()?)?, |out, it| out.tagged(env, it)),
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

/// The owner and its entries, and those in `Object.wait`. As on `java`, these are only platform threads.
fn monitor_info(env: &mut Env, object: Handle, out: &mut Output) {
    stop_the_world(env, |env, all| {
        let (mut owner, mut waiters) = (None, Vec::new());
        for (own, thread) in all.iter().filter_map(|own| Some((own, own.live_object(env)?))) {
            let entries = own.locks().iter().filter(|&&entry| entry as u32 == object.get().bits()).count();
            if own.blocked_on(env) == Some(object) {
                waiters.extend((threads::status(env, thread) == threads::Status::Wait).then_some(thread));
            } else if entries > 0 && !own.runs_virtual_thread() {
                owner = Some((thread, entries));
            }
        }
        out.object(env, owner.map(|it| it.0)).count(owner.map_or(0, |it| it.1));
        out.list(waiters, |out, waiter| out.object(env, waiter));
    });
}

pub(super) fn string_value(env: &mut Env, input: &mut Input, out: &mut Output) -> Outcome {
    let string = input.object_where(env, |class| class == Known::String.class(), Error::InvalidString)?;
    out.string(&env.string(string));
    Ok(())
}

pub(super) fn new_array(env: &mut Env, input: &mut Input, out: &mut Output) -> Outcome {
    let (class, length) = (input.class(env)?, usize::try_from(input.int()?).map_err(|_| Error::InvalidLength)?);
    require(class.is_array(), Error::InvalidClass)?;
    let array = env.new_array(class, length).map_err(|throw| out_of_memory(env, throw))?;
    out.tagged(env, array);
    Ok(())
}

/// A length of -1 takes the rest.
fn region(array: Handle, input: &mut Input) -> Outcome<Range<usize>> {
    let first = usize::try_from(input.int()?).ok().filter(|&first| first <= array.length());
    let first = first.ok_or(Error::InvalidIndex)?;
    let end = match input.int()? {
        -1 => Some(array.length()),
        length => usize::try_from(length).ok().map(|length| first + length).filter(|&end| end <= array.length()),
    };
    end.map(|end| first..end).ok_or(Error::InvalidLength)
}

pub(super) fn array(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let array = input.object_where(env, |class| class.is_array(), Error::InvalidArray)?;
    let component = array.class().component.ok_or(Error::InvalidArray)?;
    let kind = component.kind;
    match number {
        // Length
        1 => _ = out.count(array.length()),
        // GetValues
        2 => {
            out.byte(if component.is_array() { b'[' } else { kind.letter() });
            out.list(region(array, input)?, |out, index| match kind {
                Kind::Reference => out.tagged(env, env.element(array, index)),
                _ => out.bits(env.any_element(array, index).bits(), kind.size()),
            });
        }
        // SetValues
        3 => {
            for index in region(array, input)? {
                let Typed(_, value) = input.untagged(env, kind)?;
                let fits = kind != Kind::Reference || value.object().is_none_or(|it| it.is_instance_of(component));
                require(fits, Error::TypeMismatch)?;
                env.set_any_element(array, index, value);
            }
            arming::leave_compiled_frames(env);
        }
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

pub(super) fn module(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let module = input.object_where(env, |class| bindings::module::CLASS.is(class), Error::InvalidModule)?;
    match number {
        // Name
        1 => out.string(&bindings::module::NAME.get(env, module).map(|name| env.string(name)).unwrap_or_default()),
        // ClassLoader
        2 => out.object(env, bindings::module::LOADER.get(env, module)),
        _ => return Err(Error::NotImplemented),
    };
    Ok(())
}
