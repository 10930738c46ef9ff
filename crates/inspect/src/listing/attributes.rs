//! The attributes of classes, members and code (JVMS 4.7).

use classfile::{Attribute, Error, InnerClass, LocalVariable, Method, MethodParameter, Reader, Result};

use super::Lister;
use super::flags::{self, Item};

/// Nothing valid nests deeper than a record component's attributes.
const MAX_DEPTH: usize = 8;

pub(super) fn malformed(what: impl std::fmt::Display) -> Error {
    Error::Format(what.to_string())
}

impl Lister<'_> {
    /// `method` is there if the attributes are a method's own.
    pub(super) fn attributes<'b>(&mut self, all: impl Iterator<Item = Attribute<'b>>, method: Option<&Method<'_>>) {
        for Attribute { name_index, data } in all {
            let (name, mut reader) = (self.pool.utf8(name_index), Reader::new(data));
            if let Some((method, code)) = method.and_then(|it| Some((it, it.code.as_ref().filter(|_| name == "Code")?)))
            {
                self.code(method, code);
                continue;
            }
            match self.attribute(&name, &mut reader) {
                Ok(()) if reader.rest().is_empty() => {}
                Ok(()) => self.fault(format!("a {name} attribute has bytes left over")),
                Err(error) => self.fault(format!("a {name} attribute is malformed: {error}")),
            }
        }
    }

    fn attribute(&mut self, name: &str, data: &mut Reader<'_>) -> Result<()> {
        let pool = self.pool;
        let value = match name {
            "Deprecated" | "Synthetic" => {
                self.line(name);
                return Ok(());
            }
            "SourceFile" | "Signature" | "ModuleTarget" => pool.utf8(data.u16()?),
            "ConstantValue" => pool.any(data.u16()?),
            "NestHost" | "ModuleMainClass" => pool.class(data.u16()?),
            "AnnotationDefault" => self.element_value(data, 0)?,
            "EnclosingMethod" => match (pool.class(data.u16()?), data.u16()?) {
                (class, 0) => class,
                (class, method) => format!("{class}.{}", pool.name_and_type(method)),
            },
            "Module" => return self.module(data),
            "SourceDebugExtension" => {
                let lines = data.bytes(data.rest().len())?.split(|&byte| byte == b'\n');
                self.section(format_args!("{name}:"), |this| lines.for_each(|line| this.line(super::text(line))));
                return Ok(());
            }
            _ => return self.table(name, data),
        };
        self.line(format_args!("{name}: {value}"));
        Ok(())
    }

    /// An attribute that is a count and that many rows, or an unknown one.
    fn table(&mut self, name: &str, data: &mut Reader<'_>) -> Result<()> {
        type Row<'a> = fn(&mut Lister<'a>, u16, &mut Reader<'_>) -> Result<()>;
        let (has_short_count, row): (bool, Row) = match name.replace("Invisible", "Visible").as_str() {
            "Exceptions" | "NestMembers" | "PermittedSubclasses" | "ModulePackages" => (false, Self::constant),
            "InnerClasses" => (false, Self::inner_class),
            "BootstrapMethods" => (false, Self::bootstrap_method),
            "Record" if self.depth < MAX_DEPTH => (false, Self::record_component),
            "MethodParameters" => (true, Self::parameter),
            "LocalVariableTable" => (false, |this, _, data| this.variable(data, false)),
            "LocalVariableTypeTable" => (false, |this, _, data| this.variable(data, true)),
            "RuntimeVisibleAnnotations" => (false, Self::declaration_annotation),
            "RuntimeVisibleParameterAnnotations" => (true, Self::parameter_annotations),
            "RuntimeVisibleTypeAnnotations" => (false, Self::type_annotation),
            _ => {
                self.line(format_args!("{name}: {} bytes", data.bytes(data.rest().len())?.len()));
                return Ok(());
            }
        };
        let count = if has_short_count { data.u8()?.into() } else { data.u16()? };
        self.section(format_args!("{name}:"), |this| (0..count).try_for_each(|number| row(this, number, data)))
    }

    fn constant(&mut self, _: u16, data: &mut Reader<'_>) -> Result<()> {
        self.line(self.pool.any(data.u16()?));
        Ok(())
    }

    fn inner_class(&mut self, _: u16, data: &mut Reader<'_>) -> Result<()> {
        for InnerClass { inner_class, outer_class, name, access } in data.rows::<InnerClass>(1)?.iter() {
            let place = match (name, outer_class) {
                (0, _) => "anonymous".to_owned(),
                (_, 0) => format!("local {}", self.pool.utf8(name)),
                _ => format!("{} of {}", self.pool.utf8(name), self.pool.class(outer_class)),
            };
            self.line(format_args!("{}: {place}{}", self.pool.class(inner_class), flags::suffix(Item::Class, access)));
        }
        Ok(())
    }

    fn bootstrap_method(&mut self, number: u16, data: &mut Reader<'_>) -> Result<()> {
        let (method, arguments) = (self.pool.any(data.u16()?), data.table::<u16>()?);
        self.section(format_args!("{number}: {method}"), |this| {
            arguments.iter().for_each(|argument| this.line(this.pool.any(argument)));
        });
        Ok(())
    }

    fn record_component(&mut self, _: u16, data: &mut Reader<'_>) -> Result<()> {
        let (name, kind) = (self.pool.utf8(data.u16()?), self.pool.source_type(data.u16()?));
        let attributes = data.list(|data| {
            let (name_index, length) = (data.u16()?, data.u32()?);
            Ok(Attribute { name_index, data: data.bytes(length as usize)? })
        })?;
        self.section(format_args!("{kind} {name}"), |this| this.attributes(attributes.into_iter(), None));
        Ok(())
    }

    fn parameter(&mut self, number: u16, data: &mut Reader<'_>) -> Result<()> {
        for MethodParameter { name, access } in data.rows::<MethodParameter>(1)?.iter() {
            let name = if name == 0 { "no name".to_owned() } else { self.pool.utf8(name) };
            self.line(format_args!("{number}: {name}{}", flags::suffix(Item::Other, access)));
        }
        Ok(())
    }

    fn variable(&mut self, data: &mut Reader<'_>, is_generic: bool) -> Result<()> {
        for LocalVariable { start, length, name, descriptor, slot } in data.rows::<LocalVariable>(1)?.iter() {
            let kind = if is_generic { self.pool.utf8(descriptor) } else { self.pool.source_type(descriptor) };
            let end = start.index() + usize::from(length);
            self.line(format_args!("slot {slot}, live {start}..{end}: {kind} {}", self.pool.utf8(name)));
        }
        Ok(())
    }
}
