//! Gives an event class, as it is defined, the members that the library expects a VM to add.
//!
//! The methods do nothing until a recording enables the event: then the library writes their bodies, and the class is
//! redefined. Unlike HotSpot, this adds no call of `FlightRecorder.register` to the initializer, so a program that has
//! event classes loads nothing of the recorder unless it records. See `event_classes.rs`.

use classfile::{Attributes, ClassFile, access, mutf8, opcode};
use vm::{Class, Link};

use super::log;

const INTERNAL_EVENT: &str = "jdk/internal/event/Event";
const EVENT: &str = "jdk/jfr/Event";

/// The static field for the class's `EventConfiguration`. Not every module can name that type.
pub(super) const CONFIGURATION: (&str, &str) = ("eventConfiguration", "Ljava/lang/Object;");

const FIELDS: [(u16, (&str, &str)); 3] =
    [(access::STATIC, CONFIGURATION), (access::TRANSIENT, ("startTime", "J")), (access::TRANSIENT, ("duration", "J"))];

const METHODS: [(&str, &str); 5] =
    [("begin", "()V"), ("end", "()V"), ("commit", "()V"), ("isEnabled", "()Z"), ("shouldCommit", "()Z")];

fn has_ancestor(class: Link<Class>, depth: usize, name: &str) -> bool {
    class.display[depth].is_some_and(|ancestor| ancestor.name == name && ancestor.loader.is_boot())
}

/// Whether the class is `jdk.internal.event.Event`, as the JDK's own events are, or extends that.
pub(super) fn is_event(class: Link<Class>) -> bool {
    has_ancestor(class, 1, INTERNAL_EVENT)
}

/// The same for the public `jdk.jfr.Event`.
pub(super) fn is_public_event(class: Link<Class>) -> bool {
    has_ancestor(class, 2, EVENT)
}

/// The new bytes for a class file whose superclass is an event class, unless it needs none.
pub(super) fn extend(bytes: &[u8], superclass: Link<Class>, is_boot: bool) -> Option<Vec<u8>> {
    let file = ClassFile::parse_trusted(bytes).ok()?;
    let layout = Layout::of(&file, bytes.len());
    if is_boot && file.name == EVENT.as_bytes() {
        return Some(open_methods(bytes, &file, &layout));
    }
    let has_field = |(name, descriptor): (&str, &str)| {
        file.fields.iter().any(|field| (field.name, field.descriptor) == (name.as_bytes(), descriptor.as_bytes()))
    };
    let has_method = |(name, descriptor): (&str, &str)| {
        file.methods.iter().any(|method| (method.name, method.descriptor) == (name.as_bytes(), descriptor.as_bytes()))
    };
    if file.access & access::ABSTRACT != 0 || has_field(CONFIGURATION) {
        return None;
    }
    let missing: Vec<_> = METHODS.into_iter().filter(|&method| !has_method(method)).collect();
    // No compiler lets a class override these. The library refuses one that does, since it has no configuration.
    if is_public_event(superclass) && missing.len() != METHODS.len() {
        return None;
    }
    if let Some((_, (field, _))) = FIELDS.into_iter().find(|&(_, field)| has_field(field)) {
        let class = mutf8::to_str(file.name).replace('/', ".");
        log::error(&format!("The event {class} cannot be recorded: rename its field `{field}`, which every event has"));
        return None;
    }
    add_members(bytes, &layout, &missing)
}

/// Where the parts of a class file end.
struct Layout {
    constants: usize,
    /// That is where the count of fields is, and the next where that of methods is.
    interfaces: usize,
    fields: usize,
    methods: usize,
}

/// With their count.
fn size_of_attributes(attributes: &Attributes) -> usize {
    2 + attributes.iter().map(|attribute| 6 + attribute.data.len()).sum::<usize>()
}

/// A field or a method: its flags, name, descriptor and attributes.
fn size_of_member(attributes: &Attributes) -> usize {
    6 + size_of_attributes(attributes)
}

impl Layout {
    fn of(file: &ClassFile, length: usize) -> Self {
        let methods = length - size_of_attributes(&file.attributes);
        let fields = methods - 2 - file.methods.iter().map(|it| size_of_member(&it.attributes)).sum::<usize>();
        let interfaces = fields - 2 - file.fields.iter().map(|it| size_of_member(&it.attributes)).sum::<usize>();
        Self { constants: interfaces - 2 * file.interfaces.iter().count() - 8, interfaces, fields, methods }
    }
}

const CONSTANT_COUNT: usize = 8;

fn number_at(bytes: &[u8], position: usize) -> u16 {
    u16::from_be_bytes([bytes[position], bytes[position + 1]])
}

fn set_number(bytes: &mut [u8], position: usize, number: u16) {
    bytes[position..position + 2].copy_from_slice(&number.to_be_bytes());
}

fn put_numbers(out: &mut Vec<u8>, numbers: &[u16]) {
    out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

/// The methods of `jdk.jfr.Event` are final only to compilers.
fn open_methods(bytes: &[u8], file: &ClassFile, layout: &Layout) -> Vec<u8> {
    let (mut opened, mut position) = (bytes.to_vec(), layout.fields + 2);
    for method in &file.methods {
        set_number(&mut opened, position, number_at(bytes, position) & !access::FINAL);
        position += size_of_member(&method.attributes);
    }
    opened
}

/// `None` if the class has no room for them.
fn add_members(bytes: &[u8], layout: &Layout, added_methods: &[(&str, &str)]) -> Option<Vec<u8>> {
    const UTF8: u8 = 1;
    let (mut constants, mut count) = (Vec::new(), number_at(bytes, CONSTANT_COUNT));
    count.checked_add(2 * (FIELDS.len() + METHODS.len()) as u16 + 1)?;
    let mut constant = |text: &str| {
        constants.push(UTF8);
        put_numbers(&mut constants, &[text.len() as u16]);
        constants.extend(text.as_bytes());
        count += 1;
        count - 1
    };
    let (mut fields, mut methods, code) = (Vec::new(), Vec::new(), constant("Code"));
    for (flags, (name, descriptor)) in FIELDS {
        put_numbers(
            &mut fields,
            &[flags | access::PRIVATE | access::SYNTHETIC, constant(name), constant(descriptor), 0],
        );
    }
    for &(name, descriptor) in added_methods {
        let body: &[u8] = if descriptor == "()Z" { &[opcode::ICONST_0, opcode::IRETURN] } else { &[opcode::RETURN] };
        let length = body.len() as u16;
        put_numbers(&mut methods, &[access::PUBLIC | access::SYNTHETIC, constant(name), constant(descriptor), 1]);
        // The attribute's name and length, the sizes of the stack and the locals, and the length of the bytecode.
        put_numbers(&mut methods, &[code, 0, 12 + length, 1, 1, 0, length]);
        methods.extend(body);
        // No handlers, and no attributes.
        put_numbers(&mut methods, &[0, 0]);
    }
    let mut old = bytes.to_vec();
    set_number(&mut old, CONSTANT_COUNT, count);
    for (position, added) in [(layout.interfaces, FIELDS.len()), (layout.fields, added_methods.len())] {
        set_number(&mut old, position, number_at(bytes, position).checked_add(added as u16)?);
    }
    let Layout { constants: first, fields: second, methods: third, .. } = *layout;
    Some(
        [&old[..first], &constants, &old[first..second], &fields, &old[second..third], &methods, &old[third..]]
            .concat(),
    )
}
