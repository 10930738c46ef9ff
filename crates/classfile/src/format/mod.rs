//! Format checking (JVMS 4.8). After it, every index outside the bytecode, the stack maps and the annotations leads to a
//! constant of the right kind, and every name and descriptor is well formed.

mod constants;
mod flags;
mod inner_classes;
mod locals;
mod names;

use rustc_hash::FxHashSet;

pub(crate) use self::names::MAX_DIMENSIONS;
use crate::error::{UNKNOWN_CLASS, ensure};
use crate::mutf8::to_str;
use crate::parse::first_major;
use crate::{Attributes, ClassFile, Code, Constant, Error, Field, Kind, Method, Result, access, descriptor};

const MAX_ARGUMENT_SLOTS: usize = 255;
const OBJECT: &[u8] = b"java/lang/Object";

/// The attributes that may occur once in each place, besides [`ONCE_PER_DECLARATION`].
const ONCE_PER_CLASS: &[&str] = &[
    "SourceFile",
    "SourceDebugExtension",
    "InnerClasses",
    "EnclosingMethod",
    "BootstrapMethods",
    "NestHost",
    "NestMembers",
    "Record",
    "PermittedSubclasses",
];
const ONCE_PER_STATIC_FIELD: &[&str] = &["ConstantValue"];
const ONCE_PER_METHOD: &[&str] = &[
    "Code",
    "Exceptions",
    "MethodParameters",
    "AnnotationDefault",
    "RuntimeVisibleParameterAnnotations",
    "RuntimeInvisibleParameterAnnotations",
];
const ONCE_PER_DECLARATION: &[&str] = &[
    "Signature",
    "RuntimeVisibleAnnotations",
    "RuntimeInvisibleAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "RuntimeInvisibleTypeAnnotations",
];

/// Also drops the attributes that `java` ignores.
pub(crate) fn check(class: &mut ClassFile) -> Result<()> {
    refuse_module(class.access)?;
    constants::check(class)?;
    check_declarations(class).map_err(|error| error.in_class(class.name))?;
    inner_classes::drop_unsound(class);
    Ok(())
}

fn refuse_module(flags: u16) -> Result<()> {
    if flags & access::MODULE == 0 {
        return Ok(());
    }
    Err(Error::NotAClass(format!("{UNKNOWN_CLASS} is not a class because access_flag ACC_MODULE is set")))
}

fn check_declarations(class: &ClassFile) -> Result<()> {
    let checker = Checker { class, major: class.version.major };
    checker.header()?;
    class.fields.iter().try_for_each(|field| checker.field(field))?;
    class.methods.iter().try_for_each(|method| checker.method(method))?;
    check_unique("field", class.fields.iter().map(|field| (field.name, field.descriptor)))?;
    check_unique("method", class.methods.iter().map(|method| (method.name, method.descriptor)))?;
    checker.class_attributes()?;
    checker.inner_classes()
}

fn check_unique<'a>(sort: &str, members: impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])>) -> Result<()> {
    let mut seen = FxHashSet::with_capacity_and_hasher(members.len(), Default::default());
    for (name, descriptor) in members {
        let is_new = seen.insert((name, descriptor));
        ensure!(is_new, "Duplicate {sort} name \"{}\" with signature \"{}\"", to_str(name), to_str(descriptor));
    }
    Ok(())
}

fn check_field_name(name: &[u8], major: u16) -> Result<()> {
    if names::is_field_name(name) && names::suits_version(name, major) {
        return Ok(());
    }
    Err(Error::Format(format!("Illegal field name \"{}\" in class {UNKNOWN_CLASS}", to_str(name))))
}

fn check_field(name: &[u8], descriptor: &[u8], major: u16) -> Result<()> {
    check_field_name(name, major)?;
    if names::is_field_descriptor(descriptor) { Ok(()) } else { Err(illegal_signature("Field", name, descriptor)) }
}

fn check_method(name: &[u8], descriptor: &[u8], major: u16) -> Result<()> {
    if !names::is_method_name(name) || !(name.starts_with(b"<") || names::suits_version(name, major)) {
        return Err(Error::Format(format!("Illegal method name \"{}\" in class {UNKNOWN_CLASS}", to_str(name))));
    }
    let suits_name = match name {
        b"<clinit>" if major >= 51 => descriptor == b"()V",
        [b'<', ..] => descriptor.ends_with(b"V"),
        _ => true,
    };
    if suits_name && names::is_method_descriptor(descriptor) {
        Ok(())
    } else {
        Err(illegal_signature("Method", name, descriptor))
    }
}

fn illegal_signature(sort: &str, name: &[u8], descriptor: &[u8]) -> Error {
    let (name, descriptor) = (to_str(name), to_str(descriptor));
    Error::Format(format!("{sort} \"{name}\" in class {UNKNOWN_CLASS} has illegal signature \"{descriptor}\""))
}

struct Checker<'c> {
    class: &'c ClassFile<'c>,
    major: u16,
}

impl Checker<'_> {
    fn is_class(&self, index: u16) -> bool {
        matches!(self.class.constants.get(index), Constant::Class { .. })
    }

    fn is_utf8(&self, index: u16) -> bool {
        matches!(self.class.constants.get(index), Constant::Utf8(_))
    }

    fn class_flags(&self, flags: u16) -> Result<()> {
        if flags::suit_class(flags, self.major) {
            return Ok(());
        }
        Err(Error::Format(format!("Illegal class modifiers in class {UNKNOWN_CLASS}: {flags:#X}")))
    }

    fn header(&self) -> Result<()> {
        let class = self.class;
        self.class_flags(class.access)?;
        ensure!(!class.name.starts_with(b"["), "Bad class name");
        match class.super_name {
            None => {
                ensure!(class.name == OBJECT, "Invalid superclass index 0");
                ensure!(class.interfaces.is_empty(), "java.lang.Object cannot implement an interface");
            }
            Some(name) => {
                ensure!(!name.starts_with(b"["), "Bad superclass name");
                ensure!(name == OBJECT || !class.is_interface(), "Interfaces must have java.lang.Object as superclass");
            }
        }
        let mut seen = FxHashSet::default();
        for index in class.interfaces.iter() {
            ensure!(self.is_class(index), "Interface name has bad constant pool index {index}");
            let name = class.constants.class_name(index)?;
            ensure!(!name.starts_with(b"["), "Bad interface name");
            ensure!(seen.insert(name), "Duplicate interface name \"{}\"", to_str(name));
        }
        Ok(())
    }

    fn field(&self, field: &Field) -> Result<()> {
        if !flags::suit_field(field.access, self.class.is_interface(), self.major) {
            return Err(Error::Format(format!(
                "Illegal field modifiers in class {UNKNOWN_CLASS}: {:#X}",
                field.access
            )));
        }
        check_field(field.name, field.descriptor, self.major)?;
        if field.is_static() && self.has(field.attributes, b"ConstantValue") {
            let index = field.constant_value;
            let is_in_pool = (1..self.class.constants.entries().len()).contains(&index.into());
            ensure!(is_in_pool, "Bad initial value index {index} in ConstantValue attribute");
            let fits = match (Kind::of(field.descriptor).on_stack(), self.class.constants.get(field.constant_value)) {
                (Kind::Int, Constant::Integer(_))
                | (Kind::Long, Constant::Long(_))
                | (Kind::Float, Constant::Float(_))
                | (Kind::Double, Constant::Double(_)) => true,
                (_, Constant::String { .. }) => field.descriptor == b"Ljava/lang/String;",
                _ => false,
            };
            ensure!(fits, "Inconsistent constant value type");
        }
        self.declaration(
            " for field",
            field.attributes,
            field.signature,
            if field.is_static() { ONCE_PER_STATIC_FIELD } else { &[] },
        )
    }

    fn method(&self, method: &Method) -> Result<()> {
        check_method(method.name, method.descriptor, self.major)?;
        let (is_constructor, in_interface) = (method.name == b"<init>", self.class.is_interface());
        if method.name != b"<clinit>" && !flags::suit_method(method.access, is_constructor, in_interface, self.major) {
            let (name, flags) = (to_str(method.name), method.access);
            return Err(Error::Format(format!(
                "Method {name} in class {UNKNOWN_CLASS} has illegal modifiers: {flags:#X}"
            )));
        }
        ensure!(!(is_constructor && in_interface), "Interface cannot have a method named <init>");
        let arguments = descriptor::parameter_slots(method.descriptor) + usize::from(!method.is_static());
        ensure!(arguments <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        let has_body = method.access & (access::NATIVE | access::ABSTRACT) == 0;
        match &method.code {
            None => ensure!(!has_body, "Absent Code attribute in method that is not native or abstract"),
            Some(code) => {
                ensure!(has_body, "Code attribute in native or abstract methods");
                ensure!(arguments <= code.max_locals.into(), "Arguments can't fit into locals");
                self.code(code)?;
            }
        }
        for index in method.exceptions.iter() {
            ensure!(self.is_class(index), "Exception name has bad type at constant pool {index}");
        }
        self.declaration(" for method", method.attributes, method.signature, ONCE_PER_METHOD)
    }

    fn code(&self, code: &Code) -> Result<()> {
        let length = code.bytes.len();
        for handler in code.exception_table.iter() {
            ensure!(handler.start < handler.end && handler.end.index() <= length, "Illegal exception table range");
            ensure!(handler.handler.index() < length, "Illegal exception table handler");
            let catches_a_class = handler.catch_type == 0 || self.is_class(handler.catch_type);
            ensure!(catches_a_class, "Catch type in exception table has bad constant type");
        }
        ensure!(code.line_numbers().all(|line| line.start.index() < length), "Invalid pc in LineNumberTable");
        locals::check(self.class, code)?;
        self.at_most_once("", code.attributes, &["StackMapTable"])
    }

    fn class_attributes(&self) -> Result<()> {
        let class = self.class;
        let (source, host) = (class.source_file, class.nest_host);
        let has = |name: &[u8]| self.has(class.attributes, name);
        ensure!(
            self.is_utf8(source) || !has(b"SourceFile"),
            "Invalid SourceFile attribute at constant pool index {source}"
        );
        if let Some(enclosing) = class.enclosing_method {
            ensure!(
                self.is_class(enclosing.class),
                "Invalid or out-of-bounds class index in EnclosingMethod attribute"
            );
            let names_a_method = enclosing.method == 0 || class.constants.name_and_type(enclosing.method).is_ok();
            ensure!(names_a_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        }
        ensure!(self.is_class(host) || !has(b"NestHost"), "Nest-host class_info_index {host} has bad constant type");
        ensure!(host == 0 || !has(b"NestMembers"), "Conflicting NestHost and NestMembers attributes");
        for index in class.nest_members.iter() {
            ensure!(self.is_class(index), "Nest member class_info_index {index} has bad constant type");
        }
        if let Some(permitted) = class.permitted_subclasses {
            ensure!(class.access & access::FINAL == 0, "PermittedSubclasses attribute in final class");
            for index in permitted.iter() {
                ensure!(self.is_class(index), "Permitted subclass class_info_index {index} has bad constant type");
            }
        }
        for component in class.record_components.iter().flatten() {
            check_field(
                class.constants.utf8(component.name_index)?,
                class.constants.utf8(component.descriptor_index)?,
                self.major,
            )?;
            self.declaration(" for Record component", component.attributes, component.signature, &[])?;
        }
        self.declaration("", class.attributes, class.signature, ONCE_PER_CLASS)
    }

    /// Whether there is such an attribute, and it has a meaning in this version.
    fn has(&self, attributes: Attributes, name: &[u8]) -> bool {
        attributes.iter().any(|it| self.class.constants.utf8(it.name_index) == Ok(name))
            && self.major >= first_major(name)
    }

    /// `place` is how a message says what is declared.
    fn declaration(&self, place: &str, attributes: Attributes, signature: u16, once: &[&str]) -> Result<()> {
        let is_sound = self.is_utf8(signature) || !self.has(attributes, b"Signature");
        ensure!(is_sound || !place.is_empty(), "Invalid constant pool index {signature} in Signature attribute");
        ensure!(is_sound, "Invalid Signature attribute at constant pool index {signature}");
        self.at_most_once(place, attributes, ONCE_PER_DECLARATION)?;
        self.at_most_once(place, attributes, once)
    }

    fn at_most_once(&self, place: &str, attributes: Attributes, names: &[&str]) -> Result<()> {
        let mut seen = 0_u32;
        for attribute in attributes.iter() {
            let name = self.class.constants.utf8(attribute.name_index)?;
            if let Some(position) = names.iter().position(|once| once.as_bytes() == name) {
                let is_first = seen & 1 << position == 0 || self.major < first_major(name);
                ensure!(is_first, "Multiple {} attributes{place}", names[position]);
                seen |= 1 << position;
            }
        }
        Ok(())
    }
}
