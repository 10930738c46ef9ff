//! Writes and reads what an image needs of a compiled method.

use abi::RuntimeCall;
use classfile::streams::{put_number, take_number};
use compiler::record::{Record, Relocation, Symbol};
use compiler::vm::MethodId;
use jit::link::{EncodedSnapshots, Tables};
use jit::{Identified, Linked};
use target::Target;
use vm::meta::{Scope, StackMap};

use super::answers::Ids;
use super::{put_bytes, take_bytes};

fn put_list<T>(out: &mut Vec<u8>, items: &[T], mut put: impl FnMut(&T, &mut Vec<u8>) -> Option<()>) -> Option<()> {
    put_number(out, items.len() as u32);
    items.iter().try_for_each(|item| put(item, out))
}

fn take_list<T>(bytes: &mut &[u8], mut take: impl FnMut(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    let count = take_number(bytes)?;
    let mut items = Vec::with_capacity(count as usize);
    (0..count).try_for_each(|_| take(bytes).map(|item| items.push(item))).map(|()| items)
}

fn put_numbers<const N: usize>(out: &mut Vec<u8>, numbers: [u32; N]) -> Option<()> {
    numbers.into_iter().for_each(|number| put_number(out, number));
    Some(())
}

fn take_numbers<const N: usize>(bytes: &mut &[u8]) -> Option<[u32; N]> {
    let mut numbers = [0; N];
    numbers.iter_mut().try_for_each(|number| take_number(bytes).map(|it| *number = it)).map(|()| numbers)
}

pub(super) fn write(record: &Record, tables: &Tables, ids: &Ids, out: &mut Vec<u8>) -> Option<()> {
    let Tables { frame_size, stack_maps, scopes, large_maps, inlined, snapshots } = tables;
    put_bytes(out, &record.code);
    put_number(out, *frame_size);
    put_list(out, &record.relocations, |&Relocation { offset, symbol, addend }, out| {
        let head = |kind, out: &mut _| put_numbers(out, [offset, addend.cast_unsigned(), kind]);
        match symbol {
            Symbol::Call(method) => head(0, out).and(ids.write(method, out)),
            Symbol::Method(method) => head(1, out).and(ids.write(method, out)),
            Symbol::Class(class) => head(2, out).and(ids.write(class, out)),
            Symbol::ClassHash(class) => head(3, out).and(ids.write(class, out)),
            Symbol::Object(object) => head(4, out).and(ids.write(object, out)),
            Symbol::ObjectOffset(object) => head(5, out).and(ids.write(object, out)),
            Symbol::Runtime(call) => head(6 + call as u32, out),
        }
    })?;
    put_list(out, stack_maps, |&StackMap { return_offset, landing_pad, map, scope, bci }, out| {
        put_numbers(out, [return_offset, landing_pad, map, scope.into(), bci.into()])
    })?;
    put_list(out, scopes, |&Scope { method, caller, caller_bci }, out| {
        put_numbers(out, [caller.into(), caller_bci.into()]).and(ids.write(method.id(), out))
    })?;
    put_list(out, large_maps, |&word, out| put_numbers(out, [word]))?;
    put_list(out, inlined, |method, out| ids.write(method.id(), out))?;
    put_list(out, snapshots.as_slice(), |EncodedSnapshots { bytes, classes, objects }, out| {
        put_bytes(out, bytes);
        put_list(out, classes, |&class, out| ids.write(class, out))?;
        put_list(out, objects, |&object, out| ids.write(object, out))
    })
}

pub(super) fn read(bytes: &mut &[u8], ids: &Ids, target: Target) -> Option<(Record, Tables)> {
    let (code, frame_size) = (take_bytes(bytes)?.to_vec(), take_number(bytes)?);
    let relocations = take_list(bytes, |bytes| {
        let [offset, addend, kind] = take_numbers(bytes)?;
        let symbol = match kind {
            0 => Symbol::Call(ids.read(bytes)?),
            1 => Symbol::Method(ids.read(bytes)?),
            2 => Symbol::Class(ids.read(bytes)?),
            3 => Symbol::ClassHash(ids.read(bytes)?),
            4 => Symbol::Object(ids.read(bytes)?),
            5 => Symbol::ObjectOffset(ids.read(bytes)?),
            _ => Symbol::Runtime(*RuntimeCall::ALL.get(kind as usize - 6)?),
        };
        Some(Relocation { offset, symbol, addend: addend.cast_signed() })
    })?;
    let stack_maps = take_list(bytes, |bytes| {
        let [return_offset, landing_pad, map, scope, bci] = take_numbers(bytes)?;
        Some(StackMap { return_offset, landing_pad, map, scope: scope as u16, bci: bci as u16 })
    })?;
    let scopes = take_list(bytes, |bytes| {
        let [caller, caller_bci] = take_numbers(bytes)?.map(|number| number as u16);
        Some(Scope { method: ids.read::<MethodId>(bytes)?.link(), caller, caller_bci })
    })?;
    let large_maps = take_list(bytes, take_number)?;
    let mut inlined = take_list(bytes, |bytes| ids.read::<MethodId>(bytes).map(Linked::link))?;
    // The compiler lists them by their ids.
    inlined.sort_unstable_by_key(|method| method.offset());
    let mut snapshots = take_list(bytes, |bytes| {
        let (encoded, classes) = (take_bytes(bytes)?.to_vec(), take_list(bytes, |bytes| ids.read(bytes))?);
        Some(EncodedSnapshots { bytes: encoded, classes, objects: take_list(bytes, |bytes| ids.read(bytes))? })
    })?;
    let tables = Tables { frame_size, stack_maps, scopes, large_maps, inlined, snapshots: snapshots.pop() };
    Some((Record { target, code, relocations, ..Record::default() }, tables))
}
