//! Which files of a crate import which.
//!
//! A file imports another if it names an item that the other defines, through any number of re-exports. A `mod` line
//! or a `pub use` is no import. Method calls are not followed, since that would need the types.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::modules::{self, Modules, Segments};

/// For each file, the files that it imports, with the names that it takes from each.
pub type Imports = BTreeMap<PathBuf, BTreeMap<PathBuf, BTreeSet<String>>>;

/// The imports within the crate whose `lib.rs` or `main.rs` is `root`.
pub fn of_crate(root: &Path) -> Result<Imports> {
    let modules = modules::read(root)?;
    let mut imports = Imports::new();
    for (scope, module) in &modules {
        for path in &module.mentions {
            let mut resolver = Resolver { modules: &modules, under_way: Vec::new() };
            for target in resolver.resolve(scope, path) {
                let Target::Item { file, name } = target else { continue };
                if file != module.file {
                    imports.entry(module.file.clone()).or_default().entry(file).or_default().insert(name);
                }
            }
        }
    }
    Ok(imports)
}

/// What a path stands for.
enum Target {
    Module(Segments),
    Item { file: PathBuf, name: String },
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The look-ups that wait for this one. Modules may glob-import each other, which must not loop.
    under_way: Vec<(Segments, String)>,
}

impl Resolver<'_> {
    /// Nothing for a path that leaves the crate, and two targets where a module and a function share a name.
    fn resolve(&mut self, scope: &[String], path: &[String]) -> Vec<Target> {
        let Some((name, rest)) = path.split_first() else { return vec![Target::Module(scope.to_vec())] };
        let targets = self.look_up(scope, name);
        if rest.is_empty() {
            return targets;
        }
        // Where no module has the name, it is a type, and the rest of the path is one of its members.
        match targets.iter().find(|target| matches!(target, Target::Module(_))) {
            Some(Target::Module(inner)) => self.resolve(inner, rest),
            _ => targets,
        }
    }

    fn look_up(&mut self, scope: &[String], name: &str) -> Vec<Target> {
        match name {
            "crate" => return vec![Target::Module(Segments::new())],
            "self" => return vec![Target::Module(scope.to_vec())],
            "super" => return vec![Target::Module(scope[..scope.len().saturating_sub(1)].to_vec())],
            _ => {}
        }
        let module = &self.modules[scope];
        let mut targets = Vec::new();
        let child = [scope, &[name.to_owned()]].concat();
        if self.modules.contains_key(&child) {
            targets.push(Target::Module(child));
        }
        if module.items.contains(name) {
            targets.push(Target::Item { file: module.file.clone(), name: name.to_owned() });
        }
        let look_up = (scope.to_vec(), name.to_owned());
        if self.under_way.contains(&look_up) {
            return targets;
        }

        self.under_way.push(look_up);
        let aliases: Vec<_> = module.aliases.iter().filter(|(alias, _)| alias == name).collect();
        for (_, path) in &aliases {
            targets.extend(self.resolve(scope, path));
        }
        // Any other meaning of a name hides those that globs bring in.
        if targets.is_empty() && aliases.is_empty() {
            for glob in &module.globs {
                targets.extend(self.resolve(scope, &[glob, &[name.to_owned()][..]].concat()));
            }
        }
        self.under_way.pop();
        targets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each import of a crate with the given files, as `user -> definer: names`.
    fn imports_of(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, source) in files {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, source).unwrap();
        }
        let short = |file: &Path| file.strip_prefix(folder.path()).unwrap().display().to_string().replace('\\', "/");
        let mut lines = Vec::new();
        for (user, definers) in of_crate(&folder.path().join("lib.rs")).unwrap() {
            for (definer, names) in definers {
                lines.push(format!("{} -> {}: {}", short(&user), short(&definer), Vec::from_iter(names).join(" ")));
            }
        }
        lines
    }

    #[test]
    fn reexports_lead_to_the_defining_file_and_are_no_imports_themselves() {
        let imports = imports_of(&[
            ("lib.rs", "mod a; mod b; pub use b::{Inner as Renamed, stream};"),
            ("a.rs", "use crate::{Renamed, stream};"),
            ("b/mod.rs", "mod inner; mod stream; pub use inner::*; pub(crate) use stream::stream;"),
            ("b/inner.rs", "pub struct Inner;"),
            ("b/stream.rs", "pub fn stream() {}"),
        ]);
        assert_eq!(imports, ["a.rs -> b/inner.rs: Inner", "a.rs -> b/stream.rs: stream"]);
    }

    #[test]
    fn paths_count_in_code_in_macros_and_through_imported_modules() {
        let imports = imports_of(&[
            ("lib.rs", "mod a; mod b;"),
            ("a.rs", "use crate::b::{self}; fn f(_: Vec<super::b::T>) { b::g(); m!(x => crate::b::E::V, x.b); }"),
            ("b.rs", "pub struct T; pub fn g() {} pub enum E { V } pub struct Unused;"),
        ]);
        assert_eq!(imports, ["a.rs -> b.rs: E T g"]);
    }

    #[test]
    fn a_parent_imports_the_children_that_its_own_code_names() {
        let imports = imports_of(&[
            ("lib.rs", "#[path = \"c/a.rs\"] mod a; mod b; pub use a::A; pub use b::B; pub struct Root(A);"),
            ("c/a.rs", "use super::*; pub struct A(Box<Root>);"),
            ("b.rs", "pub struct B;"),
        ]);
        assert_eq!(imports, ["c/a.rs -> lib.rs: Root", "lib.rs -> c/a.rs: A"]);
    }

    #[test]
    fn other_crates_doc_links_unit_tests_and_circular_globs_add_nothing() {
        let imports = imports_of(&[
            ("lib.rs", "mod a; mod b; pub use a::*; pub use b::*;"),
            ("a.rs", "use crate::*; use other::B;\n/// [`crate::B`]\npub struct A(B, Missing);"),
            ("b.rs", "use crate::*; pub struct B; #[cfg(test)] mod tests { use crate::A; }"),
        ]);
        assert_eq!(imports, [""; 0]);
    }
}
