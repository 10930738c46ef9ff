//! The jars and folders that VM options add to the JDK, and those of agents. They are embedded too, and the options
//! then name the copies.

use std::env;
use std::path::{Path, PathBuf};

use classpath::{ClassPath, Folder, Jar, Result, Source};

use super::module_path::ModulePath;
use crate::Program;

const AGENT: &str = "-javaagent:";
const BOOT_CLASS_PATH: &str = "-Xbootclasspath/a:";
const PATCH_MODULE: &str = "--patch-module=";
const UPGRADE_PATH: &str = "--upgrade-module-path=";

#[derive(Default)]
pub(crate) struct Patches {
    pub(crate) sources: Vec<Source>,
    /// Each option. One that has a path is cut before that, and comes with the number of its sources and what follows.
    options: Vec<(String, Option<(usize, String)>)>,
}

fn open(path: &Path) -> Result<Source> {
    match path.is_dir() {
        true => Ok(Source::Folder(Folder::new(path))),
        false => Jar::open(path).map(|jar| Source::Jar(Box::new(jar))),
    }
}

impl Patches {
    /// As on `java`, what does not exist is passed over.
    pub(crate) fn open(vm_options: &[String], program: &Program) -> Result<Self> {
        let mut patches = Self::default();
        for option in vm_options {
            if let Some(agent) = option.strip_prefix(AGENT) {
                patches.add_agent(agent)?;
                continue;
            }
            let patch = || Some(option.strip_prefix(PATCH_MODULE)?.split_once('=')?.1);
            let list = option.strip_prefix(BOOT_CLASS_PATH).or(option.strip_prefix(UPGRADE_PATH)).or_else(patch);
            let Some(list) = list else {
                patches.options.push((option.clone(), None));
                continue;
            };
            let paths: Vec<PathBuf> = env::split_paths(list).filter(|path| path.exists()).collect();
            let sources = match option.starts_with(UPGRADE_PATH) {
                true => ModulePath::open(&paths)?.sources,
                false => paths.iter().map(|path| open(path)).collect::<Result<_>>()?,
            };
            patches.add(&option[..option.len() - list.len()], sources, "");
        }
        if let Program::Jar(path) = program
            && let jar = Jar::open(path)?
            && tools::has_launcher_agent(&jar)
        {
            patches.add_boot_class_path(&jar, path)?;
        }
        Ok(patches)
    }

    fn add(&mut self, before: &str, sources: Vec<Source>, after: &str) {
        self.options.push((before.to_owned(), Some((sources.len(), after.to_owned()))));
        self.sources.extend(sources);
    }

    /// A copy's manifest leads nowhere, so the options name what it would.
    fn add_boot_class_path(&mut self, agent: &Jar, path: &Path) -> Result<()> {
        let boot = agent.manifest().into_iter().flat_map(|manifest| manifest.boot_class_path(path));
        self.add(BOOT_CLASS_PATH, boot.filter(|it| it.exists()).map(|it| open(&it)).collect::<Result<_>>()?, "");
        Ok(())
    }

    fn add_agent(&mut self, agent: &str) -> Result<()> {
        let (path, options) = agent.split_at(agent.find('=').unwrap_or(agent.len()));
        self.add_boot_class_path(&Jar::open(path.as_ref())?, path.as_ref())?;
        let search = ClassPath::parse(path.as_ref())?;
        let jars = search.entries().iter().filter(|entry| matches!(entry.source, Source::Jar(_)));
        self.add(AGENT, jars.map(|entry| open(entry.source.path())).collect::<Result<_>>()?, options);
        Ok(())
    }

    /// The options for an executable that has the sources at these paths.
    pub(super) fn vm_options(&self, mut paths: &[String]) -> Vec<String> {
        let rewrite = |(option, rest): &(String, Option<(usize, String)>)| match rest {
            None => Some(option.clone()),
            // To the library, an empty path would mean the working directory.
            Some((0, _)) => None,
            Some((count, after)) => Some(option.clone() + &paths.split_off(..*count)?.join(":") + after),
        };
        self.options.iter().filter_map(rewrite).collect()
    }
}
