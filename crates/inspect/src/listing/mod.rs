//! Lists a class file in full.
//!
//! Attributes are read from their bytes, in the file's order, so the listing also shows what the VM passes over. One that
//! is malformed gets a line that says so, and the rest is still listed: a damaged class is when a listing is needed most.

mod annotations;
mod attributes;
mod code;
mod constants;
mod flags;
mod frames;
mod module;

use std::fmt::Display;
use std::fmt::Write;

use classfile::{ClassFile, Field, Method, Version, access, descriptor};

use self::constants::{Pool, text};
use self::flags::Item;

/// The text of a listing, and what was wrong with the class.
pub struct Listing {
    pub text: String,
    pub faults: Vec<String>,
}

impl Listing {
    /// Fails only if the bytes do not have the structure of a class file.
    pub fn of(bytes: &[u8]) -> classfile::Result<Self> {
        let class = ClassFile::parse_trusted(bytes)?;
        let mut lister = Lister::new(&class);
        lister.class();
        if let (None, Err(error)) = (&class.module, ClassFile::parse(bytes)) {
            lister.listing.faults.push(error.in_class(class.name).to_string());
        }
        Ok(lister.listing)
    }

    pub fn of_method(class: &ClassFile<'_>, method: &Method<'_>) -> Self {
        let mut lister = Lister::new(class);
        lister.method(method);
        lister.listing
    }
}

struct Lister<'a> {
    class: &'a ClassFile<'a>,
    pool: Pool<'a>,
    depth: usize,
    listing: Listing,
}

impl<'a> Lister<'a> {
    fn new(class: &'a ClassFile<'a>) -> Self {
        let listing = Listing { text: String::new(), faults: Vec::new() };
        Self { class, pool: Pool(&class.constants), depth: 0, listing }
    }

    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.listing.text, "{:1$}{line}", "", 2 * self.depth);
    }

    /// Writes `heading`, and indents what `body` writes.
    fn section<T>(&mut self, heading: impl Display, body: impl FnOnce(&mut Self) -> T) -> T {
        self.line(heading);
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    fn fault(&mut self, fault: String) {
        self.line(format_args!("(damaged: {fault})"));
        self.listing.faults.push(fault);
    }

    fn class(&mut self) {
        let class = self.class;
        let kinds = [(access::MODULE, "module"), (access::ANNOTATION, "@interface"), (access::INTERFACE, "interface")];
        let kind = match kinds.iter().find(|(flag, _)| class.access & flag != 0) {
            Some((_, kind)) => kind,
            None if class.record_components.is_some() => "record",
            None if class.access & access::ENUM != 0 => "enum",
            None => "class",
        };
        self.section(format_args!("{kind} {}", self.pool.class(class.this_class)), |this| {
            let Version { major, minor } = class.version;
            this.line(format_args!("version: {major}.{minor} ({})", release(class.version)));
            this.line(format_args!("flags: {}", flags::names(Item::Class, class.access)));
            if class.super_class != 0 {
                this.line(format_args!("extends: {}", this.pool.class(class.super_class)));
            }
            class.interfaces.iter().for_each(|it| this.line(format_args!("implements: {}", this.pool.class(it))));
            this.attributes(class.attributes.iter(), None);
        });
        for field in &class.fields {
            self.line("");
            self.field(field);
        }
        for method in &class.methods {
            self.line("");
            self.method(method);
        }
    }

    fn field(&mut self, field: &Field<'_>) {
        self.section(format_args!("field {} {}", source_type(field.descriptor), text(field.name)), |this| {
            this.line(format_args!("descriptor: {}", text(field.descriptor)));
            this.line(format_args!("flags: {}", flags::names(Item::Field, field.access)));
            this.attributes(field.attributes.iter(), None);
        });
    }

    fn method(&mut self, method: &Method<'_>) {
        let parameters: Vec<_> = descriptor::parameters(method.descriptor).map(source_type).collect();
        let result = source_type(descriptor::return_type(method.descriptor));
        self.section(format_args!("method {result} {}({})", text(method.name), parameters.join(", ")), |this| {
            this.line(format_args!("descriptor: {}", text(method.descriptor)));
            this.line(format_args!("flags: {}", flags::names(Item::Method, method.access)));
            this.attributes(method.attributes.iter(), Some(method));
        });
    }
}

fn source_type(descriptor: &[u8]) -> String {
    classfile::printable(&descriptor::source_name(descriptor)).into_owned()
}

fn release(version: Version) -> String {
    match version.major - (Version::OLDEST_MAJOR - 1) {
        number @ ..5 => format!("Java 1.{number}"),
        number if version.is_preview() => format!("Java {number}, with preview features"),
        number => format!("Java {number}"),
    }
}
