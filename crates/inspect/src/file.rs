//! Reads a built executable as a file, without running any of it.

use std::path::Path;

use classpath::archive::Node;
use classpath::{Archive, Error, JImage, Jar, Result};
use image_format::inventory::{Inventory, Library};
use image_format::{Header, JDK_HOME, MODULES_FILE, Part};
use jdk::sys::beside::{self, Overlay};
use jdk::sys::trust;
use object::LittleEndian as LE;
use object::elf::{FileHeader64, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

/// What the parts of the file take, in bytes. The rest is padding, small tables and symbols.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub file: u64,
    pub runtime: u64,
    pub code: u64,
    pub metadata: u64,
    pub heap: u64,
    /// The program's files and the JDK's.
    pub archive: u64,
    pub inventory: u64,
}

pub struct Executable {
    pub inventory: Inventory,
    pub sizes: Sizes,
    archive: &'static Archive<'static>,
}

impl Executable {
    /// `path` names the file in errors. The readers of the archive want bytes that last, as they do in a run.
    pub fn parse(path: &Path, file: &'static [u8]) -> Result<Self> {
        let failure = |cause, hint| Error::new(format!("cannot inspect `{}`", path.display()), cause, hint);
        let damaged = || failure("it is cut short or damaged", "download or build it again");
        let foreign = || {
            let cause = concat!("it is no executable that goblet ", env!("CARGO_PKG_VERSION"), " built");
            failure(cause, "inspect an executable with the goblet that built it")
        };
        let elf = FileHeader64::<LE>::parse(file).map_err(|_| foreign())?;
        // As in a run, the program headers lead to the image, since sections can be stripped.
        let segments = elf.program_headers(LE, file).map_err(|_| damaged())?;
        let mut loaded = segments.iter().rev().filter(|segment| segment.p_type(LE) == PT_LOAD);
        let (last, code) = loaded.next().zip(loaded.next()).ok_or_else(foreign)?;
        let image = last.data(LE, file).map_err(|()| damaged())?;
        let header = Header::of(image).ok_or_else(foreign)?;
        let code_size = code.data(LE, file).map_err(|()| damaged())?.len() as u64;
        let size = |part| header.range(part).len() as u64;
        let sizes = Sizes {
            file: file.len() as u64,
            runtime: code.p_offset(LE),
            code: code_size + size(Part::PackedCode),
            metadata: size(Part::ReadOnlyMetadata) + size(Part::WritableMetadata) + size(Part::PackedMetadata),
            heap: size(Part::Heap),
            archive: size(Part::Archive),
            inventory: size(Part::Inventory),
        };
        let inventory = Inventory::from_bytes(&image[header.range(Part::Inventory)]).ok_or_else(damaged)?;
        let archive = Archive::new(&image[header.range(Part::Archive)]).ok_or_else(damaged)?;
        Ok(Self { inventory, sizes, archive: Box::leak(Box::new(archive)) })
    }

    /// Each embedded file at or under `path`, with its size. They are sorted, and relative to `path`.
    pub fn files(&self, path: &str) -> Vec<(String, u64)> {
        let (mut files, mut pending) =
            (Vec::new(), Vec::from_iter(self.archive.lookup(path).map(|top| (String::new(), top))));
        while let Some((name, node)) = pending.pop() {
            match node {
                Node::File(file) => files.push((name, file.size())),
                Node::Directory(folder) => {
                    // Children follow their folder, unless the archive is damaged.
                    let children = folder.children().filter(|child| child.id() > node.id());
                    pending.extend(children.map(|it| (Path::new(&name).join(it.name()).display().to_string(), it)));
                }
            }
        }
        files.sort();
        files
    }

    /// The files of `java.home`, as [`Self::files`] gives them.
    pub fn jdk_files(&self) -> Vec<(String, u64)> {
        self.files(JDK_HOME)
    }

    fn stored(&self, path: &str) -> &[u8] {
        self.archive.file(path).and_then(|file| file.as_slice()).unwrap_or_default()
    }

    /// The real folder in which a run looks for what an embedded one lacks.
    pub fn overlay(&self, library: &Library) -> Option<Overlay> {
        beside::parse(self.stored(beside::OVERLAYS)).into_iter().find(|overlay| overlay.folder == library.path)
    }

    /// Whether TLS trusts the authorities of the machine that it runs on, and not the embedded ones.
    pub fn trusts_machine(&self) -> bool {
        let store = trust::STORES.into_iter().rfind(|store| self.archive.file(format!("{JDK_HOME}/{store}")).is_some());
        String::from_utf8_lossy(self.stored(trust::MACHINE_STORES)).lines().any(|listed| Some(listed) == store)
    }

    /// The library or the JDK module from which a run can load the class with this binary name.
    pub fn source_of(&self, class: &str) -> Option<String> {
        let name = class.replace('.', "/");
        let file = format!("{name}.class");
        let has_it = |library: &&Library| match self.archive.file(&library.path).and_then(|jar| jar.as_slice()) {
            Some(jar) => Jar::from_bytes(Path::new(""), jar).is_ok_and(|jar| jar.files().contains(&file.as_str())),
            None => self.archive.file(format!("{}/{file}", library.path)).is_some(),
        };
        let jdk = self.archive.file(MODULES_FILE).map(JImage::embedded);
        let module = jdk.as_ref().and_then(|jdk| jdk.find_class(name.as_bytes())).map(|class| class.module());
        let library = || self.inventory.libraries.iter().filter(|library| library.depth == 0).find(has_it);
        module.or_else(|| library().map(Library::name)).map(str::to_owned)
    }
}
