//! The JDK home inside an executable: a `lib/modules` of chosen modules, and the data files that the class library reads.
//!
//! Compressing the modules is the slow part, and it depends only on the JDK. So each module is packed by itself, into
//! bytes that a build can cache, and a home is put together by copying their blocks and writing an index in front.

use std::collections::BTreeSet;
use std::path::Path;

use crate::archive::{BLOCK_SIZE, Block, LARGE_BLOCK_SIZE};
use crate::jimage::ImageWriter;
use crate::{Archive, ArchiveWriter, Folder, JImage, Jdk, Result};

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
    ("jdk.compiler", &["lib/ct.sym"]),
    ("jdk.jfr", &["lib/jfr"]),
];

/// The build machine's passwords for its management agent.
const JMX_PASSWORDS: &str = "jmxremote.password";

/// Part of a cache's key. Raise it with any change to the bytes that [`pack_module`] returns.
pub const PACK_VERSION: u32 = 3;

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

    let block_size = if TABLE_MODULES.contains(&module) { LARGE_BLOCK_SIZE } else { BLOCK_SIZE };
    let (mut listing, mut contents) = (String::new(), Vec::new());
    // Blocks end between resources where they can, so that reading a small one unpacks a single block.
    let (mut ends, mut block_start) = (Vec::new(), 0);
    for (path, resource) in resources {
        let bytes = resource.bytes()?;
        if contents.len() + bytes.len() - block_start > block_size {
            block_start = contents.len();
            ends.push(block_start);
        }
        listing += &format!("{} {path}\n", bytes.len());
        contents.extend_from_slice(&bytes);
    }
    ends.push(contents.len());
    let starts = [0].into_iter().chain(ends.iter().copied());
    let runs = starts.zip(&ends).flat_map(|(start, &end)| contents[start..end].chunks(block_size));

    let mut packed = ArchiveWriter::new();
    packed.add_stored(NAME, name.as_bytes())?;
    packed.add_stored(LISTING, listing.as_bytes())?;
    packed.add_blocks(CONTENTS, Block::compress_all(&runs.collect::<Vec<_>>()))?;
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
