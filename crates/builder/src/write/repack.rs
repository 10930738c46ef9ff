//! Makes an executable's archive again, of only the files that a closed world keeps.

use classpath::archive::Node;
use classpath::{Archive, ArchiveWriter, JImage, PackedModule, Result, Source, pack_resources};
use image_format::{JDK_HOME, MODULES_FILE};
use jdk::closed_world::{self, LEFT_OUT};

use crate::embed::Embedded;
use crate::reach::closed::Kept;

struct Repack<'a> {
    kept: &'a Kept,
    /// A line for each file that the image has open, which ends in its path.
    open_files: String,
    /// The names that a class loader or the program could ask for in vain.
    left_out: Vec<String>,
}

pub(crate) fn repack(jdk: &JImage, embedded: &Embedded, kept: &Kept) -> Result<Vec<u8>> {
    let mut repack = Repack { kept, open_files: jdk::sys::embedded::open_files(), left_out: Vec::new() };
    let packed = embedded.modules.iter().map(|module| pack_resources(jdk, module, |path| repack.keeps(path)));
    let packed: Vec<_> = packed.collect::<Result<_>>()?;
    let packed: Vec<_> = packed.iter().filter_map(|bytes| PackedModule::new(bytes)).collect();

    let (old, mut writer) = (Archive::new(embedded.archive).expect("the build made it"), ArchiveWriter::new());
    writer.add_modules(MODULES_FILE, &packed)?;
    let on_class_path = embedded.sources.on_class_path().collect();
    let mut rewritten = vec![MODULES_FILE.to_owned()];
    for (folder, sources) in
        [("app", on_class_path), ("modules", Vec::from_iter(&embedded.sources.module_path.sources))]
    {
        for (position, source) in sources.into_iter().enumerate() {
            let Some(Node::Directory(parent)) = old.lookup(format!("{folder}/{position}")) else { continue };
            for (name, node) in parent.children().map(|node| (node.name(), node)) {
                let path = format!("{folder}/{position}/{name}");
                rewritten.extend(repack.add_source(&mut writer, &path, node, source)?.then_some(path));
            }
        }
    }
    let is_wanted = |path: &str, node: Node| {
        !rewritten.iter().any(|done| done == path) && (matches!(node, Node::Directory(_)) || is_read(path, kept))
    };
    writer.add_copy("", old.lookup("").expect("an archive has a root"), &mut |path, node| is_wanted(path, node))?;
    writer.add_stored(LEFT_OUT, closed_world::list(&repack.left_out))?;
    Ok(writer.to_bytes())
}

/// The JDK opens the files in its `lib` by their names.
fn is_read(path: &str, kept: &Kept) -> bool {
    let is_data = path.strip_prefix(JDK_HOME).is_some_and(|rest| rest.starts_with("/lib/"));
    let name = path.rsplit('/').next().unwrap_or(path);
    !is_data || kept.jdk_strings.iter().any(|text| text.ends_with(name.as_bytes()))
}

impl Repack<'_> {
    /// Whether to keep a file. If not, and the image does not stand in for it, it is noted as left out.
    fn keeps(&mut self, path: &str) -> bool {
        let is_in_image = self.kept.in_image.contains(path);
        let is_kept = self.kept.resources.contains(path)
            || self.kept.classes.contains(path) && !is_in_image
            || path == "module-info.class"
            || path.eq_ignore_ascii_case("META-INF/MANIFEST.MF");
        self.left_out.extend((!is_kept && !is_in_image).then(|| path.trim_end_matches(".class").to_owned()));
        is_kept
    }

    /// The same for a file of the program, which may also read a class as a resource.
    fn keeps_own(&mut self, path: &str) -> bool {
        let is_kept = self.keeps(path);
        self.left_out.extend((!is_kept && path.ends_with(".class")).then(|| path.to_owned()));
        is_kept
    }

    /// Returns false if it has to stay as it is: a jar that is signed, or whose index the image holds.
    fn add_source<'a>(
        &mut self,
        writer: &mut ArchiveWriter<'a>,
        path: &str,
        old: Node<'a>,
        source: &Source,
    ) -> Result<bool> {
        let Source::Jar(jar) = source else {
            let mut is_wanted =
                |file: &str, node: Node| matches!(node, Node::Directory(_)) || self.keeps_own(&file[path.len() + 1..]);
            return writer.add_copy(path, old, &mut is_wanted).map(|()| true);
        };
        let names = jar.files();
        let is_signed = names.iter().any(|name| name.starts_with("META-INF/") && name.ends_with(".SF"));
        if is_signed || self.open_files.lines().any(|line| line.ends_with(path)) {
            return Ok(false);
        }
        let kept = names.into_iter().filter(|name| self.keeps_own(name));
        let entries = kept.map(|name| Ok((name, jar.read(name)?.unwrap_or_default()))).collect::<Result<Vec<_>>>()?;
        writer.add_jar(path, &entries).map(|()| true)
    }
}
