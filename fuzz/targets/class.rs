//! The input is a class file. Nothing may panic, whether it is refused or not.
#![no_main]

use classfile::verify::{Subject, verify};
use classfile::{ClassFile, MethodShape, annotation};
use goblet_fuzz::{AnyClasses, check_verified};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    annotation::type_indices(bytes).for_each(drop);
    _ = ClassFile::parse_trusted(bytes);
    let Ok(class) = ClassFile::parse(bytes) else { return };
    let subject = Subject::of(&class).expect("the format check has seen every constant");
    if verify(&subject, &mut AnyClasses).is_err() {
        return;
    }
    for body in &subject.bodies {
        let method = MethodShape {
            code: body.bytes,
            max_locals: body.max_locals,
            max_stack: body.max_stack,
            handlers: &body.handlers,
            descriptor: body.descriptor,
            is_static: body.is_static,
        };
        check_verified(&method, |index| class.constants.descriptor(index).unwrap_or_default());
    }
});
