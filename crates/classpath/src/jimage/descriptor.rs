//! What a module needs and offers, for choosing the modules of an executable.

use classfile::{ClassFile, access, mutf8};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleDescriptor {
    pub name: String,
    /// The modules needed at run time, which leaves out `requires static`.
    pub requires: Vec<String>,
    /// The packages that it exports to all modules, by internal name.
    pub exports: Vec<String>,
    /// Services, by internal name.
    pub uses: Vec<String>,
    /// Each service with its providers, by internal name.
    pub provides: Vec<(String, Vec<String>)>,
}

impl ModuleDescriptor {
    /// Reads a `module-info.class`.
    pub fn parse(bytes: &[u8]) -> classfile::Result<Self> {
        let ClassFile { constants, module, .. } = ClassFile::parse_trusted(bytes)?;
        let module = module.ok_or_else(|| classfile::Error::Format("No Module attribute".to_owned()))?;
        let text = |name: &[u8]| mutf8::to_str(name).into_owned();
        let class = |index| constants.class_name(index).map(text);
        let requires = module.requires.iter().filter(|requires| requires.flags & access::STATIC_PHASE == 0);
        let provides = module.provides.iter().map(|provides| {
            Ok((class(provides.service)?, provides.providers.iter().map(class).collect::<Result<_, _>>()?))
        });
        Ok(ModuleDescriptor {
            name: text(constants.module_name(module.name)?),
            requires: requires
                .map(|requires| constants.module_name(requires.module).map(text))
                .collect::<Result<_, _>>()?,
            exports: module.exports.iter().map(|&it| constants.package_name(it).map(text)).collect::<Result<_, _>>()?,
            uses: module.uses.iter().map(class).collect::<Result<_, _>>()?,
            provides: provides.collect::<classfile::Result<_>>()?,
        })
    }
}
