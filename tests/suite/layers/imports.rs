//! Which source file imports which. An import through a re-export counts for the file that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// A module's path from the crate's root.
type Module = Vec<String>;

#[derive(Default)]
struct File {
    /// Each name that a `use` brings in, or `*`, with the path behind it.
    uses: Vec<(String, Vec<String>)>,
    /// Every path of two or more segments in its code.
    paths: Vec<Vec<String>>,
    defines: BTreeSet<String>,
}

impl File {
    fn add_use(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let (name, last) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, path.clone()));
            }
            UseTree::Name(name) => (name.ident.to_string(), Some(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), Some(&rename.ident)),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        path.extend(last.map(ToString::to_string));
        self.uses.push((name, path));
    }
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Use(item) => return self.add_use(&item.tree, Vec::new()),
            // The only inline modules are tests.
            Item::Mod(_) => return,
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            _ => None,
        };
        self.defines.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|each| each.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Module, File>);

impl Crate {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files = glob::glob(&format!("{}/*/**/*.rs", root.display())).unwrap().flatten();
        let read = |path: std::path::PathBuf| {
            let name = path.strip_prefix(&root).unwrap().with_extension("");
            let steps = name.iter().map(|step| step.to_str().unwrap().to_owned());
            let mut file = File::default();
            file.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            (steps.filter(|step| step != "mod").collect(), file)
        };
        Self(files.filter(|path| !path.ends_with("tests.rs")).map(read).collect())
    }

    /// The module that defines what a path leads to, unless that is outside the crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Module> {
        let Some((step, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let child = [from, std::slice::from_ref(step)].concat();
        match step.as_str() {
            "crate" => return self.resolve(&[], rest),
            "self" => return self.resolve(from, rest),
            "super" => return self.resolve(&from[..from.len() - 1], rest),
            _ if self.0.contains_key(&child) => return self.resolve(&child, rest),
            _ => {}
        }
        let file = self.0.get(from)?;
        if file.defines.contains(step) {
            return Some(from.to_vec());
        }
        file.uses.iter().find_map(|(name, behind)| match name.as_str() {
            // `use x::x` would lead back here for ever.
            _ if behind.first() == Some(step) => None,
            "*" => Some([from, behind].concat())
                .filter(|child| self.0.get(child).is_some_and(|all| all.defines.contains(step))),
            name if name == step => self.resolve(from, &[behind, rest].concat()),
            _ => None,
        })
    }
}

/// For each file, such as `core/pool/figures`, the others that it imports.
pub fn graph() -> BTreeMap<String, BTreeSet<String>> {
    let source = Crate::read();
    let imports = |(module, file): (&Module, &File)| {
        let paths = file.uses.iter().map(|(_, path)| path).chain(&file.paths);
        let found = paths.filter_map(|path| source.resolve(module, path));
        let others = found.filter(|other| other != module).map(|other| other.join("/"));
        (module.join("/"), others.collect())
    };
    source.0.iter().map(imports).collect()
}
