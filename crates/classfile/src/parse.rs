//! Reads the structure of a class file: everything is in bounds, and each known attribute has its right length.

use crate::error::{UNKNOWN_CLASS, ensure};
use crate::reader::Reader;
use crate::{
    Annotations, Attribute, Attributes, BootstrapMethod, ClassFile, Code, ConstantPool, EnclosingMethod, Error, Field,
    LineNumber, LocalVariable, Method, Module, RecordComponent, Result, Version, access, mutf8,
};

const MAGIC: u32 = 0xcafe_babe;

impl<'a> ClassFile<'a> {
    /// Parses a class file and checks its format (JVMS 4.8). Pass the error through [`Error::in_class`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut class = Self::parse_trusted(bytes)?;
        crate::format::check(&mut class)?;
        Ok(class)
    }

    /// Parses a class file of the JDK or a `module-info`, without the format checks. Bad bytes still cause no panic here.
    pub fn parse_trusted(bytes: &'a [u8]) -> Result<Self> {
        let reader = &mut Reader::new(bytes);
        let magic = reader.u32()?;
        ensure!(magic == MAGIC, "Incompatible magic value {magic}");
        let version = Version { minor: reader.u16()?, major: reader.u16()? };
        check_version(version)?;
        let constants = ConstantPool::read(reader)?;
        let parser = Parser { constants: &constants, major: version.major };
        let class = parser.class(reader)?;
        if !reader.rest().is_empty() {
            return Err(Error::Format(format!("Extra bytes at the end of class file {UNKNOWN_CLASS}")));
        }
        Ok(ClassFile { version, constants, ..class })
    }
}

fn check_version(version: Version) -> Result<()> {
    let Version { major, minor } = version;
    let newest = Version::NEWEST_MAJOR;
    let fault = if major < Version::OLDEST_MAJOR {
        format!("(class file version {major}.{minor}) was compiled with an invalid major version")
    } else if major > newest {
        format!(
            "has been compiled by a more recent version of the Java Runtime (class file version {major}.{minor}), \
             this version of the Java Runtime only recognizes class file versions up to {newest}.0"
        )
    } else if version.is_preview() && major != newest {
        format!(
            "(class file version {major}.{minor}) was compiled with preview features that are unsupported. This \
             version of the Java Runtime only recognizes preview features for class file version {newest}.{minor}"
        )
    } else if major >= 56 && minor != 0 && !version.is_preview() {
        format!("(class file version {major}.{minor}) was compiled with an invalid non-zero minor version")
    } else {
        return Ok(());
    };
    Err(Error::UnsupportedVersion(format!("{UNKNOWN_CLASS} {fault}")))
}

/// The first major version in which an attribute has a meaning. Before it, the attribute is skipped (JVMS 4.7).
pub(crate) fn first_major(attribute: &[u8]) -> u16 {
    match attribute {
        b"Signature"
        | b"EnclosingMethod"
        | b"LocalVariableTypeTable"
        | b"AnnotationDefault"
        | b"RuntimeVisibleAnnotations"
        | b"RuntimeVisibleParameterAnnotations"
        | b"RuntimeVisibleTypeAnnotations"
        | b"RuntimeInvisibleAnnotations"
        | b"RuntimeInvisibleParameterAnnotations"
        | b"RuntimeInvisibleTypeAnnotations" => 49,
        b"StackMapTable" => 50,
        b"BootstrapMethods" => 51,
        b"Module" => 53,
        b"NestHost" | b"NestMembers" => 55,
        b"Record" => 60,
        b"PermittedSubclasses" => 61,
        _ => Version::OLDEST_MAJOR,
    }
}

struct Parser<'p, 'a> {
    constants: &'p ConstantPool<'a>,
    major: u16,
}

impl<'a> Parser<'_, 'a> {
    fn class(&self, reader: &mut Reader<'a>) -> Result<ClassFile<'a>> {
        let mut access = reader.u16()? & (access::CLASS_FLAGS | if self.major >= 53 { access::MODULE } else { 0 });
        // Old compilers left the flag off interfaces.
        if access & access::INTERFACE != 0 && self.major < 50 {
            access |= access::ABSTRACT;
        }
        let (this_class, super_class) = (reader.u16()?, reader.u16()?);
        let Ok(name) = self.constants.class_name(this_class) else {
            return Err(Error::format(format_args!("Invalid this class index {this_class} in constant pool")));
        };
        let header = ClassFile { access, this_class, super_class, name, ..ClassFile::default() };
        self.body(reader, header).map_err(|error| error.in_class(name))
    }

    fn body(&self, reader: &mut Reader<'a>, header: ClassFile<'a>) -> Result<ClassFile<'a>> {
        let ClassFile { access, super_class, .. } = header;
        let super_name = self.constants.class_name(super_class).ok();
        ensure!(super_class == 0 || super_name.is_some(), "Invalid superclass index {super_class}");
        let mut class = ClassFile {
            super_name,
            interfaces: reader.table()?,
            fields: reader.list(|reader| self.field(reader))?,
            methods: reader.list(|reader| self.method(reader))?,
            ..header
        };
        class.attributes = self.attributes(reader, |name, _, data| {
            match name {
                b"Synthetic" | b"Deprecated" => class.implied_access |= marker(name, "classfile", data)?,
                b"SourceFile" => class.source_file = data.u16()?,
                b"Signature" => class.signature = data.u16()?,
                b"InnerClasses" => {
                    class.inner_classes = data.table()?;
                    // HotSpot lets old classes have stray bytes here.
                    if self.major < 49 {
                        take_rest(data);
                    }
                }
                b"EnclosingMethod" => {
                    class.enclosing_method = Some(EnclosingMethod { class: data.u16()?, method: data.u16()? });
                }
                b"NestHost" => class.nest_host = data.u16()?,
                b"NestMembers" => class.nest_members = data.table()?,
                b"PermittedSubclasses" => class.permitted_subclasses = Some(data.table()?),
                b"Record" => class.record_components = Some(data.list(|data| self.record_component(data))?),
                b"BootstrapMethods" => {
                    class.bootstrap_methods =
                        data.list(|data| Ok(BootstrapMethod { method: data.u16()?, arguments: data.table()? }))?;
                }
                b"Module" if access & access::MODULE != 0 => class.module = Some(Module::read(data)?),
                _ => annotations_or_skip(&mut class.annotations, name, data),
            }
            Ok(())
        })?;
        Ok(class)
    }

    fn field(&self, reader: &mut Reader<'a>) -> Result<Field<'a>> {
        let access = reader.u16()? & access::FIELD_FLAGS;
        let (name_index, descriptor_index) = (reader.u16()?, reader.u16()?);
        let (name, descriptor) = (self.constants.utf8(name_index)?, self.constants.utf8(descriptor_index)?);
        let mut field = Field { access, name, descriptor, name_index, descriptor_index, ..Field::default() };
        field.attributes = self.attributes(reader, |name, _, data| {
            match name {
                b"Synthetic" | b"Deprecated" => field.implied_access |= marker(name, "field", data)?,
                b"ConstantValue" if access & access::STATIC != 0 => field.constant_value = data.u16()?,
                b"Signature" => field.signature = data.u16()?,
                _ => annotations_or_skip(&mut field.annotations, name, data),
            }
            Ok(())
        })?;
        Ok(field)
    }

    fn method(&self, reader: &mut Reader<'a>) -> Result<Method<'a>> {
        let mut access = reader.u16()? & access::METHOD_FLAGS;
        let (name_index, descriptor_index) = (reader.u16()?, reader.u16()?);
        let (name, descriptor) = (self.constants.utf8(name_index)?, self.constants.utf8(descriptor_index)?);
        // The flags of a class initializer are ignored, and before Java 7 it need not even be static (JVMS 2.9.2).
        if name == b"<clinit>" {
            ensure!(self.major < 51 || access & access::STATIC != 0, "Method <clinit> is not static");
            access = access::STATIC;
        }
        let mut method = Method { access, name, descriptor, name_index, descriptor_index, ..Method::default() };
        method.attributes = self.attributes(reader, |name, _, data| {
            match name {
                b"Synthetic" | b"Deprecated" => method.implied_access |= marker(name, "method", data)?,
                b"Code" => method.code = Some(self.code(data)?),
                b"Exceptions" => method.exceptions = data.table()?,
                b"Signature" => method.signature = data.u16()?,
                b"MethodParameters" => {
                    let count = data.u8()?;
                    method.parameters = Some(data.rows(count.into())?);
                }
                b"RuntimeVisibleParameterAnnotations" => method.parameter_annotations = Some(take_rest(data)),
                b"AnnotationDefault" => method.annotation_default = Some(take_rest(data)),
                _ => annotations_or_skip(&mut method.annotations, name, data),
            }
            Ok(())
        })?;
        Ok(method)
    }

    fn code(&self, reader: &mut Reader<'a>) -> Result<Code<'a>> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        ensure!((1..=0xffff).contains(&length), "Invalid method Code length {length}");
        let (bytes, exception_table) = (reader.bytes(length as usize)?, reader.table()?);
        let mut code = Code { max_stack, max_locals, bytes, exception_table, ..Code::default() };
        code.attributes = self.attributes(reader, |name, name_index, data| {
            match name {
                b"LineNumberTable" => {
                    data.table::<LineNumber>()?;
                    code.line_numbers_name = name_index;
                }
                b"LocalVariableTable" => {
                    code.local_variables_name = local_variables(name, data).map(|()| name_index)?
                }
                b"LocalVariableTypeTable" => {
                    code.local_variable_types_name = local_variables(name, data).map(|()| name_index)?;
                }
                b"StackMapTable" => code.stack_map_table = Some(take_rest(data)),
                _ => _ = take_rest(data),
            }
            Ok(())
        })?;
        Ok(code)
    }

    fn record_component(&self, reader: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        let (name_index, descriptor_index) = (reader.u16()?, reader.u16()?);
        let mut component = RecordComponent { name_index, descriptor_index, ..RecordComponent::default() };
        component.attributes = self.attributes(reader, |name, _, data| {
            match name {
                b"Signature" => component.signature = data.u16()?,
                _ => annotations_or_skip(&mut component.annotations, name, data),
            }
            Ok(())
        })?;
        Ok(component)
    }

    /// Reads a list of attributes. `read` gets each one's name, name index and data, and must use the data up.
    fn attributes(
        &self,
        reader: &mut Reader<'a>,
        mut read: impl FnMut(&'a [u8], u16, &mut Reader<'a>) -> Result<()>,
    ) -> Result<Attributes<'a>> {
        let count = reader.u16()?;
        let all = reader.rest();
        for _ in 0..count {
            let Attribute { name_index, data } = Attribute::read(reader)?;
            let name = self.constants.utf8(name_index)?;
            if self.major < 61 && self.major < first_major(name) {
                continue;
            }
            let mut contents = Reader::new(data);
            let fits = match read(name, name_index, &mut contents) {
                Ok(()) => contents.rest().is_empty(),
                Err(error) if error == Error::truncated() => false,
                Err(error) => return Err(error),
            };
            ensure!(fits, "Wrong {} attribute length {}", mutf8::to_str(name), data.len());
        }
        Ok(Attributes(&all[..all.len() - reader.rest().len()]))
    }
}

/// Reads an attribute that must be empty, and returns the flag that it stands for.
fn marker(name: &[u8], place: &str, data: &Reader) -> Result<u16> {
    let length = data.rest().len();
    ensure!(length == 0, "Invalid {} {place} attribute length {length}", mutf8::to_str(name));
    Ok(if name == b"Synthetic" { access::SYNTHETIC } else { 0 })
}

fn local_variables(name: &[u8], data: &mut Reader) -> Result<()> {
    ensure!(
        data.table::<LocalVariable>().is_ok() && data.rest().is_empty(),
        "{} has wrong length",
        mutf8::to_str(name)
    );
    Ok(())
}

fn annotations_or_skip<'a>(annotations: &mut Annotations<'a>, name: &[u8], data: &mut Reader<'a>) {
    let contents = take_rest(data);
    match name {
        b"RuntimeVisibleAnnotations" => annotations.declaration = Some(contents),
        b"RuntimeVisibleTypeAnnotations" => annotations.types = Some(contents),
        _ => {}
    }
}

fn take_rest<'a>(reader: &mut Reader<'a>) -> &'a [u8] {
    std::mem::replace(reader, Reader::new(&[])).rest()
}
