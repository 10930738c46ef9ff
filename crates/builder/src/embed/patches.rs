//! The jars and folders that VM options add to the JDK. They are embedded too, and the options then name the copies.

use std::env;
use std::path::PathBuf;

use classpath::{Folder, Jar, Result, Source};

use super::module_path::ModulePath;

const BOOT_CLASS_PATH: &str = "-Xbootclasspath/a:";
const PATCH_MODULE: &str = "--patch-module=";
const UPGRADE_PATH: &str = "--upgrade-module-path=";

#[derive(Default)]
pub(crate) struct Patches {
    pub(crate) sources: Vec<Source>,
    /// Each option. One that has a path is cut before that, and comes with the number of its sources.
    options: Vec<(String, Option<usize>)>,
}

impl Patches {
    /// As on `java`, what does not exist is passed over.
    pub(crate) fn open(vm_options: &[String]) -> Result<Self> {
        let mut patches = Self::default();
        for option in vm_options {
            let patch = || Some(option.strip_prefix(PATCH_MODULE)?.split_once('=')?.1);
            let list = option.strip_prefix(BOOT_CLASS_PATH).or(option.strip_prefix(UPGRADE_PATH)).or_else(patch);
            let Some(list) = list else {
                patches.options.push((option.clone(), None));
                continue;
            };
            let paths: Vec<PathBuf> = env::split_paths(list).filter(|path| path.exists()).collect();
            let open = |path: &PathBuf| match path.is_dir() {
                true => Ok(Source::Folder(Folder::new(path))),
                false => Jar::open(path).map(|jar| Source::Jar(Box::new(jar))),
            };
            let sources = match option.starts_with(UPGRADE_PATH) {
                true => ModulePath::open(&paths)?.sources,
                false => paths.iter().map(open).collect::<Result<_>>()?,
            };
            patches.options.push((option[..option.len() - list.len()].to_owned(), Some(sources.len())));
            patches.sources.extend(sources);
        }
        Ok(patches)
    }

    /// The options for an executable that has the sources at these paths.
    pub(super) fn vm_options(&self, mut paths: &[String]) -> Vec<String> {
        let rewrite = |(option, count): &(String, Option<usize>)| match *count {
            None => Some(option.clone()),
            // To the library, an empty path would mean the working directory.
            Some(0) => None,
            Some(count) => Some(option.clone() + &paths.split_off(..count)?.join(":")),
        };
        self.options.iter().filter_map(rewrite).collect()
    }
}
