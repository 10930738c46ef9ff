//! `jsr` and `ret`, which no compiler at hand emits.

use goblet_classfile::MemberRef;
use goblet_classfile::opcode::*;
use goblet_classfile::verify::{Body, Error, Hierarchy, Subject, verify};

/// None of this code gives the verifier a reason to load a class.
struct NoClasses;

impl Hierarchy for NoClasses {
    type Error = ();

    fn is_interface(&mut self, _: &[u8]) -> Result<bool, ()> {
        Err(())
    }

    fn is_subclass(&mut self, _: &[u8], _: &[u8]) -> Result<bool, ()> {
        Err(())
    }

    fn is_protected_elsewhere(&mut self, _: MemberRef) -> bool {
        false
    }
}

/// The fault in a static method from `A` to `A`, if any.
fn fault(major_version: u16, bytes: &[u8]) -> Option<String> {
    let body = Body {
        name: b"run",
        descriptor: b"(LA;)LA;",
        is_static: true,
        max_locals: 3,
        max_stack: 2,
        bytes,
        handlers: Vec::new(),
        stack_map_table: &[],
        local_scopes: Vec::new(),
    };
    let (interfaces, fields, operands) = Default::default();
    let class =
        Subject { major_version, name: b"A", super_name: None, interfaces, fields, operands, bodies: vec![body] };
    let Error::Verify(message) = verify(&class, &mut NoClasses).err()? else { panic!("not a VerifyError") };
    let first_line = message.lines().next()?;
    Some(first_line.trim_start_matches("(class: A, method: run signature: (LA;)LA;) ").to_owned())
}

#[test]
fn each_caller_gets_its_own_locals_back() {
    let callers = [ICONST_0, ISTORE_1, JSR, 0, 10, ALOAD_0, ASTORE_1, JSR, 0, 5, ALOAD_1, ARETURN];
    let with = |subroutine: &[u8]| [&callers, subroutine].concat();
    assert_eq!(fault(49, &with(&[ASTORE_2, RET, 2])), None);
    assert_eq!(fault(50, &with(&[ASTORE_2, RET, 2])), None);
    assert_eq!(fault(51, &with(&[ASTORE_2, RET, 2])).unwrap(), "Bad instruction: a8");
    assert_eq!(fault(49, &with(&[ASTORE_2, ICONST_0, ISTORE_1, RET, 2])).unwrap(), "Bad local variable type");
    assert_eq!(fault(49, &with(&[ASTORE_2, ALOAD_1, POP, RET, 2])).unwrap(), "Bad local variable type");
}

#[test]
fn a_return_address_serves_once_and_only_for_ret() {
    assert_eq!(
        fault(49, &[JSR, 0, 5, RET, 1, ASTORE_1, RET, 1]).unwrap(),
        "Register 1 does not contain return address"
    );
    assert_eq!(fault(49, &[JSR, 0, 3, ASTORE_1, ALOAD_1, ARETURN]).unwrap(), "Bad local variable type");
    assert_eq!(fault(49, &[GOTO, 0, 6, ASTORE_1, RET, 1, JSR, 0xff, 0xfd]).unwrap(), "Falling off the end of the code");
}
