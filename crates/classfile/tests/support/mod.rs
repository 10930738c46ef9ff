//! A class hierarchy over class files, standing in for the VM's.

use std::collections::HashMap;
use std::rc::Rc;

use classpath::{JImage, Jdk};
use goblet_classfile::verify::{Error, Hierarchy, Subject, verify};
use goblet_classfile::{ClassFile, MemberRef, access};

pub(crate) fn jdk() -> Jdk {
    Jdk::find(None).unwrap()
}

/// What the verifier can learn of a class.
pub(crate) struct Outline {
    name: Vec<u8>,
    super_name: Option<Vec<u8>>,
    is_interface: bool,
    /// The flags of each field and method, by name and descriptor.
    members: HashMap<[Vec<u8>; 2], u16>,
}

impl Outline {
    fn of(class: &ClassFile) -> Rc<Outline> {
        let fields = class.fields.iter().map(|field| ([field.name, field.descriptor], field.access));
        let methods = class.methods.iter().map(|method| ([method.name, method.descriptor], method.access));
        Rc::new(Outline {
            name: class.name.to_vec(),
            super_name: class.super_name.map(<[u8]>::to_vec),
            is_interface: class.is_interface(),
            members: fields.chain(methods).map(|(key, flags)| (key.map(<[u8]>::to_vec), flags)).collect(),
        })
    }

    fn package(&self) -> &[u8] {
        &self.name[..self.name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    }
}

/// The JDK's classes, and the one being verified.
pub(crate) struct Classes<'i> {
    image: &'i JImage,
    known: HashMap<Vec<u8>, Rc<Outline>>,
    current: Option<Rc<Outline>>,
}

impl<'i> Classes<'i> {
    pub(crate) fn new(image: &'i JImage) -> Self {
        Classes { image, known: HashMap::new(), current: None }
    }

    /// The error of the hierarchy is the name of a missing class.
    pub(crate) fn verify(&mut self, class: &ClassFile) -> Result<(), Error<String>> {
        self.current = Some(Outline::of(class));
        let interfaces = class.interfaces.iter().flat_map(|index| class.constants.class_name(index));
        for supertype in interfaces.chain(class.super_name) {
            self.load(supertype).map_err(Error::Hierarchy)?;
        }
        verify(&Subject::of(class)?, self)
    }

    fn load(&mut self, name: &[u8]) -> Result<Rc<Outline>, String> {
        if let Some(known) = self.current.as_ref().filter(|current| current.name == name).or(self.known.get(name)) {
            return Ok(known.clone());
        }
        let (_, bytes) = self.image.class_bytes(name).ok_or_else(|| String::from_utf8_lossy(name).into_owned())?;
        let outline = Outline::of(&ClassFile::parse_trusted(&bytes).unwrap());
        self.known.insert(name.to_vec(), outline.clone());
        Ok(outline)
    }

    /// The class and its superclasses.
    fn chain(&mut self, name: &[u8]) -> Result<Vec<Rc<Outline>>, String> {
        let mut chain = vec![self.load(name)?];
        while let Some(parent) = chain[chain.len() - 1].super_name.clone() {
            if chain.iter().any(|class| class.name == parent) {
                break;
            }
            chain.push(self.load(&parent)?);
        }
        Ok(chain)
    }
}

impl Hierarchy for Classes<'_> {
    type Error = String;

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, String> {
        Ok(self.load(class)?.is_interface)
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, String> {
        Ok(self.chain(class)?.iter().any(|class| class.name == ancestor))
    }

    fn is_protected_elsewhere(&mut self, member: MemberRef) -> bool {
        let current = self.current.clone().unwrap();
        let chain = self.chain(&current.name).unwrap_or_default();
        let mut searched = chain.iter().skip(1).skip_while(|class| class.name != member.class).peekable();
        searched.peek().is_some() && {
            let key = [member.name, member.descriptor].map(<[u8]>::to_vec);
            let found = searched.find_map(|class| Some((class, class.members.get(&key)?)));
            found.is_some_and(|(class, flags)| flags & access::PROTECTED != 0 && class.package() != current.package())
        }
    }
}
