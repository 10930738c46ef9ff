//! Finds the class file of a loaded class, or else writes one from its metadata (JVMS 4).
//!
//! A file that is written means the same to a VM. It lacks what the metadata does not keep: the tables of local
//! variables, invisible annotations and unknown attributes.

use classfile::renumber::{self, Contents};
use classfile::{Instruction, bytecode};
use rustc_hash::FxHashMap;

use crate::meta::{Annotations, ClassFlags, Constant, FieldFlags, List, LoaderKind, tag};
use crate::{Class, Field, Link, Method, Symbol, isolate};

/// The bytes of the current version of a class that [is modifiable](super::is_modifiable).
pub fn class_file(class: Link<Class>) -> Vec<u8> {
    if let Some(version) = class.newest.get() {
        return version.file.to_vec();
    }
    // The metadata of these lacks stack maps, and the bytecode that natives replace.
    let (library, module) = (&isolate().config.library, class.module().name);
    let is_jdk = matches!(class.loader.kind, LoaderKind::Boot | LoaderKind::Platform) && module.is_some();
    let read = || library.find_added_class(module, &class.name).or_else(|| Some(library.find_class(&class.name)?.1));
    is_jdk.then(read).flatten().map_or_else(|| Writer::new(class).class(), Into::into)
}

const UTF8: u8 = 1;
const NAME_AND_TYPE: u8 = 12;

type Attributes = Vec<(&'static str, Vec<u8>)>;

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A count, and the rows.
fn table(rows: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let rows: Vec<_> = rows.into_iter().collect();
    [words(&[rows.len() as u16]), rows.concat()].concat()
}

/// The pool keeps the order of the VM's, and texts follow. So no index is greater than in the first file, and that of an
/// `ldc` still fits its byte.
struct Writer {
    class: Link<Class>,
    /// The index of each of the VM's constants other than texts.
    indices: Vec<u16>,
    /// The entries that follow those, and the index of each.
    appended: Vec<u8>,
    known: FxHashMap<Vec<u8>, u16>,
    next: u16,
}

impl Writer {
    fn new(class: Link<Class>) -> Self {
        let mut writer =
            Self { class, indices: Vec::new(), appended: Vec::new(), known: FxHashMap::default(), next: 0 };
        for entry in class.pool.iter() {
            writer.indices.push(writer.next);
            writer.next += 1 + u16::from(matches!(entry.decode(), Constant::Long(_) | Constant::Double(_)));
        }
        writer
    }

    fn append(&mut self, entry: Vec<u8>) -> u16 {
        *self.known.entry(entry).or_insert_with_key(|entry| {
            self.appended.extend(entry);
            self.next = self.next.wrapping_add(1);
            self.next.wrapping_sub(1)
        })
    }

    fn text(&mut self, text: impl AsRef<[u8]>) -> u16 {
        self.append([&[UTF8], &words(&[text.as_ref().len() as u16])[..], text.as_ref()].concat())
    }

    fn pair(&mut self, name: Symbol, descriptor: Symbol) -> u16 {
        let pair = words(&[self.text(name), self.text(descriptor)]);
        self.append([&[NAME_AND_TYPE], &pair[..]].concat())
    }

    fn class_named(&mut self, class: Link<Class>) -> u16 {
        let name = words(&[self.text(class.name)]);
        self.append([&[tag::CLASS], &name[..]].concat())
    }

    fn index(&mut self, number: u16) -> u16 {
        match self.class.constant(number) {
            Constant::Utf8(text) => self.text(text),
            _ => self.indices.get(usize::from(number)).copied().unwrap_or(0),
        }
    }

    fn indices(&mut self, numbers: List<u16>) -> Vec<u8> {
        table(numbers.values().map(|number| words(&[self.index(number)])))
    }

    fn entry(&mut self, number: usize) -> Vec<u8> {
        let entry = self.class.pool[number];
        let body = match entry.decode() {
            Constant::Unused | Constant::Utf8(_) => unreachable!("only the first entry of a pool is unused"),
            Constant::Integer(value) => value.to_be_bytes().into(),
            Constant::Float(value) => value.to_be_bytes().into(),
            Constant::Long(value) => value.to_be_bytes().into(),
            Constant::Double(value) => value.to_be_bytes().into(),
            Constant::Class(text) | Constant::String(text) | Constant::MethodType(text) => words(&[self.text(text)]),
            Constant::Field(it) | Constant::Method(it) | Constant::InterfaceMethod(it) => {
                words(&[self.index(it.class), self.pair(it.name, it.descriptor)])
            }
            Constant::MethodHandle { kind, member } => [vec![kind], words(&[self.index(member)])].concat(),
            Constant::Dynamic { bootstrap, name, descriptor }
            | Constant::InvokeDynamic { bootstrap, name, descriptor } => {
                words(&[bootstrap, self.pair(name, descriptor)])
            }
        };
        [vec![entry.tag], body].concat()
    }

    /// Leaves out those that are empty.
    fn attributes(&mut self, attributes: Attributes) -> Vec<u8> {
        let present = attributes.into_iter().filter(|(_, body)| !body.is_empty());
        table(
            present.map(|(name, body)| {
                [words(&[self.text(name)]), (body.len() as u32).to_be_bytes().into(), body].concat()
            }),
        )
    }

    fn renumbered(&mut self, contents: Contents, bytes: List<u8>) -> Vec<u8> {
        let mut copy = bytes.to_vec();
        renumber::attribute(contents, &mut copy, |number| self.index(number));
        copy
    }

    fn optional_text(&mut self, text: Option<Symbol>) -> Vec<u8> {
        text.map(|text| words(&[self.text(text)])).unwrap_or_default()
    }

    fn optional_index(&mut self, number: u16) -> Vec<u8> {
        if number == 0 { Vec::new() } else { words(&[self.index(number)]) }
    }

    /// The attributes that every declaration can have.
    fn common(&mut self, signature: Option<Symbol>, annotations: Annotations) -> Attributes {
        vec![
            ("Signature", self.optional_text(signature)),
            ("RuntimeVisibleAnnotations", self.renumbered(Contents::Annotations, annotations.declaration)),
            ("RuntimeVisibleTypeAnnotations", self.renumbered(Contents::TypeAnnotations, annotations.types)),
        ]
    }

    fn field(&mut self, field: &Field) -> Vec<u8> {
        let mut attributes = self.common(field.signature, field.annotations);
        attributes.push(("ConstantValue", self.optional_index(field.constant_value as u16)));
        [words(&[field.access, self.text(field.name), self.text(field.descriptor)]), self.attributes(attributes)]
            .concat()
    }

    fn code(&mut self, method: &Method) -> Vec<u8> {
        let (mut plain, mut code) = (method.code.to_vec(), Vec::new());
        for (bci, instruction) in bytecode::instructions(&method.code).flatten() {
            if let Instruction::InvokeDynamic { .. } = instruction {
                plain[bci.index() + 3..][..2].fill(0);
            }
        }
        renumber::code(&plain, &mut code, |_, number| self.index(number), |_| 0);
        let handlers = method.info.handlers.iter();
        let handlers = table(handlers.map(|it| words(&[it.start, it.end, it.target, self.index(it.catch_type)])));
        let lines = method.info.lines;
        let attributes = vec![
            ("LineNumberTable", when(!lines.is_empty(), table(lines.iter().map(|it| words(&[it.start, it.number]))))),
            ("StackMapTable", self.renumbered(Contents::StackMapTable, method.info.stack_map)),
        ];
        let length = (code.len() as u32).to_be_bytes().into();
        [words(&[method.max_stack, method.max_locals]), length, code, handlers, self.attributes(attributes)].concat()
    }

    fn method(&mut self, method: &Method) -> Vec<u8> {
        let info = method.info;
        let parameters = info.parameters.iter().flat_map(|it| words(&[self.index(it.name), it.access]));
        let parameters = std::iter::once(info.parameters.len() as u8).chain(parameters).collect();
        let mut attributes = self.common(info.signature, info.annotations);
        attributes.extend([
            ("Code", if method.code.is_empty() { Vec::new() } else { self.code(method) }),
            ("Exceptions", when(!info.exceptions.is_empty(), self.indices(info.exceptions))),
            ("MethodParameters", when(info.has_parameters != 0, parameters)),
            ("AnnotationDefault", self.renumbered(Contents::AnnotationDefault, info.annotation_default)),
            (
                "RuntimeVisibleParameterAnnotations",
                self.renumbered(Contents::ParameterAnnotations, info.parameter_annotations),
            ),
        ]);
        [words(&[method.access, self.text(method.name), self.text(method.descriptor)]), self.attributes(attributes)]
            .concat()
    }

    fn class_attributes(&mut self) -> Attributes {
        let (info, flags) = (self.class.info, self.class.flags);
        let inner = info.inner_classes.iter();
        let inner =
            table(inner.map(|it| words(&[self.index(it.inner), self.index(it.outer), self.index(it.name), it.access])));
        let method = info.enclosing_method_name.zip(info.enclosing_method_descriptor);
        let enclosing =
            [self.index(info.enclosing_class), method.map_or(0, |(name, descriptor)| self.pair(name, descriptor))];
        let bootstraps = info.bootstraps.iter();
        let bootstraps = table(
            bootstraps.map(|it| [words(&[self.index(it.method_handle as u16)]), self.indices(it.arguments)].concat()),
        );
        let components = table(info.record_components.iter().map(|it| {
            let attributes = self.common(it.signature, it.annotations);
            [words(&[self.text(it.name), self.text(it.descriptor)]), self.attributes(attributes)].concat()
        }));
        let mut attributes = self.common(info.signature, info.annotations);
        attributes.extend([
            ("SourceFile", self.optional_text(info.source_file)),
            ("InnerClasses", when(!info.inner_classes.is_empty(), inner)),
            ("EnclosingMethod", when(info.enclosing_class != 0, words(&enclosing))),
            ("NestHost", self.optional_index(info.nest_host)),
            ("NestMembers", when(!info.nest_members.is_empty(), self.indices(info.nest_members))),
            ("PermittedSubclasses", when(flags.has(ClassFlags::SEALED), self.indices(info.permitted_subclasses))),
            ("Record", when(flags.has(ClassFlags::RECORD), components)),
            ("BootstrapMethods", when(!info.bootstraps.is_empty(), bootstraps)),
        ]);
        attributes
    }

    fn class(mut self) -> Vec<u8> {
        let class = self.class;
        let pool: Vec<u8> = (1..class.pool.len()).flat_map(|number| self.entry(number)).collect();
        let superclass = class.superclass.map_or(0, |it| self.class_named(it));
        let header = words(&[class.access, self.index(class.info.this_index), superclass]);
        let interfaces = table(class.interfaces.values().map(|it| words(&[self.class_named(it)])));
        let fields = class.fields.iter().filter(|field| !field.flags.has(FieldFlags::INJECTED));
        let fields = table(fields.map(|field| self.field(field)));
        let methods = table(class.methods.iter().map(|method| self.method(method)));
        let attributes = self.class_attributes();
        let attributes = self.attributes(attributes);
        let start = words(&[0xcafe, 0xbabe, class.info.minor_version, class.version.into(), self.next]);
        [start, pool, self.appended, header, interfaces, fields, methods, attributes].concat()
    }
}

fn when(is_present: bool, body: Vec<u8>) -> Vec<u8> {
    if is_present { body } else { Vec::new() }
}
