//! Compares the declarations with the class files of a JDK. It needs no VM, and loads nothing.

use std::borrow::Cow;
use std::fmt;

use classfile::ClassFile;

use super::classes::CLASSES;
use super::{ClassDeclaration, MemberDeclaration, MemberKind};

/// What a JDK has under the name of a class.
pub enum ClassBytes<'a> {
    Found(Cow<'a, [u8]>),
    /// The JDK has the package, but not the class.
    Missing,
    /// The JDK was linked without the module, so nothing will use the class.
    NoModule,
}

/// How a JDK differs from what goblet was written for.
#[derive(Debug)]
pub struct Mismatch(String);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}

/// Finds the first declared class or member that the JDK lacks, or has with another type.
pub fn check<'a>(find: impl Fn(&str) -> ClassBytes<'a>) -> Result<(), Mismatch> {
    CLASSES.iter().try_for_each(|class| check_class(class, find(class.name)).map_err(Mismatch))
}

fn check_class(class: &ClassDeclaration, bytes: ClassBytes) -> Result<(), String> {
    let name = || class.name.replace('/', ".");
    let bytes = match bytes {
        ClassBytes::Found(bytes) => bytes,
        ClassBytes::Missing => return Err(format!("it has no class `{}`, which goblet uses", name())),
        ClassBytes::NoModule => return Ok(()),
    };
    let file = ClassFile::parse_trusted(&bytes).map_err(|error| format!("its `{}` is damaged: {error}", name()))?;
    let complaint = class.members.iter().find_map(|member| complaint(&file, member));
    complaint.map_or(Ok(()), |complaint| Err(format!("its `{}` {complaint}", name())))
}

fn complaint(file: &ClassFile, wanted: &MemberDeclaration) -> Option<String> {
    let MemberDeclaration { kind, name, descriptor } = *wanted;
    let (noun, mut namesakes): (_, Vec<_>) = if descriptor.starts_with('(') {
        ("method", file.methods.iter().map(|it| (it.name, it.descriptor, it.is_static())).collect())
    } else {
        ("field", file.fields.iter().map(|it| (it.name, it.descriptor, it.is_static())).collect())
    };
    namesakes.retain(|it| it.0 == name.as_bytes());
    if kind == MemberKind::Injected {
        return namesakes.first().map(|_| format!("has a field `{name}`, which goblet would add itself"));
    }
    let is_static = kind.is_static();
    let describe = |descriptor: &[u8], is_static| {
        format!("`{}{}`", if is_static { "static " } else { "" }, classfile::mutf8::to_str(descriptor))
    };
    let expected = || describe(descriptor.as_bytes(), is_static);
    match namesakes[..] {
        _ if namesakes.contains(&(name.as_bytes(), descriptor.as_bytes(), is_static)) => None,
        [(_, other, is_static)] => Some(format!(
            "has the {noun} `{name}` as {}, and goblet uses it as {}",
            describe(other, is_static),
            expected()
        )),
        _ => Some(format!("has no {noun} `{name}` of type {}, which goblet uses", expected())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the JDK, with what `change` makes of the bytes of `java.lang.Thread`.
    fn check_with(change: impl Fn(Vec<u8>) -> ClassBytes<'static>) -> Result<(), String> {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        let find = |name: &str| match image.class_bytes(name.as_bytes()) {
            Some((_, bytes)) if name == "java/lang/Thread" => change(bytes.into_owned()),
            Some((_, bytes)) => ClassBytes::Found(bytes),
            None => ClassBytes::Missing,
        };
        check(find).map_err(|mismatch| mismatch.to_string())
    }

    fn rename(mut bytes: Vec<u8>, name: &str) -> ClassBytes<'static> {
        let constant = [&[0, name.len() as u8], name.as_bytes()].concat();
        let start = memchr::memmem::find(&bytes, &constant).unwrap();
        bytes[start + 2] = b'_';
        ClassBytes::Found(bytes.into())
    }

    #[test]
    fn the_jdk_has_every_member_and_may_lack_a_module() {
        assert_eq!(check_with(|bytes| ClassBytes::Found(bytes.into())), Ok(()));
        assert_eq!(check_with(|_| ClassBytes::NoModule), Ok(()));
    }

    #[test]
    fn what_is_missing_is_named() {
        let complaint = |change: fn(_) -> _| check_with(change).unwrap_err();
        assert_eq!(complaint(|_| ClassBytes::Missing), "it has no class `java.lang.Thread`, which goblet uses");
        assert_eq!(
            complaint(|bytes| rename(bytes, "eetop")),
            "its `java.lang.Thread` has no field `eetop` of type `J`, which goblet uses"
        );
        assert_eq!(
            complaint(|bytes| rename(bytes, "getAllThreads")),
            "its `java.lang.Thread` has no method `getAllThreads` of type `static ()[Ljava/lang/Thread;`, which goblet uses"
        );
        let cut_short = complaint(|bytes| ClassBytes::Found(bytes[..100].to_vec().into()));
        assert!(cut_short.starts_with("its `java.lang.Thread` is damaged"), "{cut_short}");
    }
}
