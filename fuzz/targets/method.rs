//! The input is the code of one method in a fixed class, so nearly every byte reaches the verifier.
//!
//! It starts with a byte of flags, two exception handlers of three bytes each, and the length of the stack map table.
#![no_main]

use classfile::verify::{Body, Operand, Subject, verify};
use classfile::{Bci, ExceptionHandler, MemberRef, MethodShape};
use goblet_fuzz::{AnyClasses, check_verified};

const DESCRIPTOR: &[u8] = b"(I[LA;)V";
const MAX_LOCALS: u16 = 6;
const MAX_STACK: u16 = 5;

const fn member(name: &'static [u8], descriptor: &'static [u8]) -> MemberRef<'static> {
    MemberRef { class: b"A", name, descriptor }
}

const OPERANDS: [Operand; 9] = [
    Operand::None,
    Operand::Class(b"A"),
    Operand::Class(b"[[J"),
    Operand::Value(b"J"),
    Operand::Field(member(b"next", b"LA;")),
    Operand::Method(member(b"<init>", b"()V")),
    Operand::Method(member(b"run", b"(J)LA;")),
    Operand::InterfaceMethod(member(b"get", b"()D")),
    Operand::CallSite { name: b"site", descriptor: b"(LA;)I" },
];

fn descriptor_of(index: u16) -> &'static [u8] {
    match OPERANDS[usize::from(index)] {
        Operand::None => unreachable!("no instruction may name it"),
        Operand::Class(_) => b"Ljava/lang/Class;",
        Operand::Value(descriptor) | Operand::CallSite { descriptor, .. } => descriptor,
        Operand::Field(member) | Operand::Method(member) | Operand::InterfaceMethod(member) => member.descriptor,
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[flags, ref ranges @ .., table_length], rest)) = bytes.split_first_chunk::<8>() else { return };
    let (has_maps, is_constructor) = (flags & 1 != 0, flags & 2 != 0);
    let table_length = if has_maps { table_length.into() } else { 0 };
    let Some((stack_map_table, code @ [_, ..])) = rest.split_at_checked(table_length) else { return };
    let handlers = ranges.as_chunks::<3>().0.iter().map(|range| range.map(|index| Bci(index.into())));
    // The format check refuses the others.
    let handlers =
        handlers.filter(|[start, end, at]| start < end && end.index() <= code.len() && at.index() < code.len());
    let handlers: Vec<_> =
        handlers.map(|[start, end, handler]| ExceptionHandler { start, end, handler, catch_type: 0 }).collect();
    let body = Body {
        name: if is_constructor { b"<init>" } else { b"test" },
        descriptor: DESCRIPTOR,
        is_static: false,
        max_locals: MAX_LOCALS,
        max_stack: MAX_STACK,
        bytes: code,
        handlers: handlers.clone(),
        stack_map_table,
        local_scopes: Vec::new(),
    };
    let class = Subject {
        major_version: if has_maps { 69 } else { 49 },
        name: b"A",
        super_name: Some(b"java/lang/Object"),
        interfaces: Vec::new(),
        fields: vec![(b"next", b"LA;")],
        operands: OPERANDS.into(),
        bodies: vec![body],
    };
    if verify(&class, &mut AnyClasses).is_ok() {
        let (max_locals, max_stack, handlers) = (MAX_LOCALS, MAX_STACK, &handlers);
        let method = MethodShape { code, max_locals, max_stack, handlers, descriptor: DESCRIPTOR, is_static: false };
        check_verified(&method, descriptor_of);
    }
});
