//! The JDK home inside an executable: a `lib/modules` of chosen modules, and the data files that the class library reads.
//!
//! Compressing the modules is the slow part, and it depends only on the JDK. So each module is packed by itself, into
//! bytes that a build can cache, and a home is put together by copying their blocks and writing an index in front.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use crate::archive::{BLOCK_SIZE, Block, LARGE_BLOCK_SIZE};
use crate::jimage::ImageWriter;
use crate::{Archive, ArchiveWriter, Folder, JImage, Jar, Jdk, Result};

/// The files of a packed module. The listing has a line `SIZE PATH` for each resource in the contents.
const NAME: &str = "name";
const LISTING: &str = "listing";
const CONTENTS: &str = "contents";

/// Every executable has these, and a run reads few of their classes. Large blocks make them a quarter smaller.
const TABLE_MODULES: &[&str] = &["jdk.charsets", "jdk.localedata"];

/// What each module reads from `java.home`. A vendor may leave any of these out.
const DATA_FILES: &[(&str, &[&str])] = &[
    ("java.base", &["release", "conf", "lib/jrt-fs.jar", "lib/security", "lib/tzdb.dat"]),
    ("java.desktop", &["lib/psfontj2d.properties", "lib/psfont.properties.ja"]),
    ("jdk.jfr", &["lib/jfr"]),
];

/// The API of earlier releases, which `jdk.compiler` reads for `--release`.
pub const OLD_RELEASES: &str = "lib/ct.sym";
/// A run reads far fewer classes of the other modules than of `java.base`. Blocks of this size make them a seventh
/// smaller.
const MEDIUM_BLOCK_SIZE: usize = 1 << 20;
/// The build machine's passwords for its management agent.
const JMX_PASSWORDS: &str = "jmxremote.password";

/// Part of a cache's key. Raise it with any change to the bytes that [`pack_module`] or [`pack_old_releases`] returns.
pub const PACK_VERSION: u32 = 5;

/// Compresses one module, on all cores. The result depends only on the module's contents.
pub fn pack_module(image: &JImage, module: &str) -> Result<Vec<u8>> {
    pack_resources(image, module, |_| true)
}

/// Like [`pack_module`], for only the resources whose paths are `wanted`.
pub fn pack_resources(image: &JImage, module: &str, mut wanted: impl FnMut(&str) -> bool) -> Result<Vec<u8>> {
    let name = image.descriptor(module)?.name;
    let mut resources: Vec<_> =
        image.resources(module).into_iter().map(|resource| (resource.path(), resource)).collect();
    resources.retain(|(path, _)| wanted(path));
    // Neighbours by name are alike, which helps compression, and they tend to be loaded together.
    resources.sort_by(|left, right| left.0.cmp(&right.0));

    let block_size = match module {
        "java.base" => BLOCK_SIZE,
        _ if TABLE_MODULES.contains(&module) => LARGE_BLOCK_SIZE,
        _ => MEDIUM_BLOCK_SIZE,
    };
    let listing: String = resources.iter().map(|(path, resource)| format!("{} {path}\n", resource.size())).collect();
    let contents = resources.iter().map(|(_, resource)| resource.bytes()).collect::<Result<Vec<_>>>()?;

    let mut packed = ArchiveWriter::new();
    packed.add_stored(NAME, name.as_bytes())?;
    packed.add_stored(LISTING, listing.as_bytes())?;
    packed.add_blocks(CONTENTS, Block::compress_all(contents.iter().map(|it| &it[..]), block_size))?;
    Ok(packed.to_bytes())
}

/// Compresses [`OLD_RELEASES`], as the file of that name in an archive. It has none if the JDK has none.
pub fn pack_old_releases(jdk: &Jdk) -> Result<Vec<u8>> {
    let (path, mut packed) = (jdk.home().join(OLD_RELEASES), ArchiveWriter::new());
    if path.is_file() {
        let zip = Jar::open(&path)?;
        let mut names = zip.files();
        // The first part of a name says which releases have this version of a class. The versions differ little.
        names.sort_by_key(|name| name.split_once('/').map(|(_, rest)| rest));
        let files = names.into_par_iter().map(|name| Ok((name, zip.read(name)?.unwrap_or_default())));
        let files: Vec<_> = files.collect::<Result<_>>()?;
        packed.add_blocks(OLD_RELEASES, Block::compress_jar(&files, MEDIUM_BLOCK_SIZE))?;
    }
    Ok(packed.to_bytes())
}

/// The result of [`pack_module`], opened.
pub struct PackedModule<'a> {
    archive: Archive<'a>,
}

/// A packed module's name, its resources with their sizes, and their contents.
type Parts<'a> = (&'a str, Vec<(&'a str, u64)>, Vec<Block<'a>>);

impl<'a> PackedModule<'a> {
    /// `None` if the bytes are cut short or of another kind. A cache should then pack the module again.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let module = PackedModule { archive: Archive::new(bytes)? };
        module.parts().is_some().then_some(module)
    }

    fn name(&self) -> Option<&str> {
        str::from_utf8(self.archive.file(NAME)?.as_slice()?).ok()
    }

    fn parts(&self) -> Option<Parts<'_>> {
        let text = |file| str::from_utf8(self.archive.file(file)?.as_slice()?).ok();
        let resources = text(LISTING)?.lines().map(|line| {
            let (size, path) = line.split_once(' ')?;
            Some((path, size.parse::<u32>().ok()?.into()))
        });
        let (resources, contents) = (resources.collect::<Option<Vec<_>>>()?, self.archive.file(CONTENTS)?);
        let complete = resources.iter().map(|(_, size)| size).sum::<u64>() == contents.size();
        complete.then_some((self.name()?, resources, contents.blocks()?))
    }
}

impl<'a> ArchiveWriter<'a> {
    /// Adds, under `home`, a JDK home that has these modules of `jdk`.
    pub fn add_jdk(&mut self, home: &str, jdk: &Jdk, modules: &'a [PackedModule]) -> Result<()> {
        let names: BTreeSet<&str> = modules.iter().filter_map(PackedModule::name).collect();
        for file in DATA_FILES.iter().filter(|(reader, _)| names.contains(reader)).flat_map(|(_, files)| *files) {
            self.add_data_file(home, jdk.home(), file)?;
        }
        self.add_modules(&format!("{home}/lib/modules"), modules)
    }

    /// Adds a jimage of these modules.
    pub fn add_modules(&mut self, path: &str, modules: &'a [PackedModule]) -> Result<()> {
        let mut modules: Vec<Parts> = modules.iter().filter_map(PackedModule::parts).collect();
        modules.sort_by_key(|(name, ..)| *name);
        modules.dedup_by_key(|(name, ..)| *name);

        let (mut image, mut contents) = (ImageWriter::new(), Vec::new());
        for (module, resources, blocks) in modules {
            resources.into_iter().for_each(|(path, size)| image.add(module, path, size));
            contents.extend(blocks);
        }
        let (index, trees) = image.finish();
        let blocks = [Block::stored(index)].into_iter().chain(contents).chain([Block::stored(trees)]);
        self.add_blocks(path, blocks.collect())
    }

    fn add_data_file(&mut self, home: &str, source: &Path, file: &str) -> Result<()> {
        let path = format!("{home}/{file}");
        if source.join(file).is_dir() {
            // Distributions link these files to `/etc`, so links are followed wherever they lead.
            let mut folder = Folder::new(source.join(file));
            let mut listing = folder.list()?;
            let is_private = |name: &str| name.split('/').any(|part| part.starts_with('.') || part == JMX_PASSWORDS);
            [&mut listing.files, &mut listing.folders].into_iter().for_each(|names| names.retain(|it| !is_private(it)));
            folder.restrict(listing);
            return self.add_folder(&path, &folder, |_| true);
        }
        match Folder::new(source).read(file)? {
            Some(zip) if zip.starts_with(b"PK") => self.add_stored(&path, zip),
            Some(bytes) => self.add_compressed(&path, &bytes),
            None => Ok(()),
        }
    }
}
