//! Reads a crate's source into its modules: the names that each defines, and the paths that it mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, Item, ItemMod, ItemUse, Lit, UseTree, Visibility};

/// The segments of a path, such as `["crate", "World"]`.
pub type Segments = Vec<String>;

/// A crate's modules, by their paths from its root.
pub type Modules = BTreeMap<Segments, Module>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The items that it defines, other than modules.
    pub items: BTreeSet<String>,
    /// The names that `use` brings in, with the path of each.
    pub aliases: Vec<(String, Segments)>,
    /// The paths before each `::*`.
    pub globs: Vec<Segments>,
    /// The paths in its code and in its private `use` lines. A `pub use` mentions nothing.
    pub mentions: Vec<Segments>,
}

/// Reads the crate whose `lib.rs` or `main.rs` is `root`, without its `#[cfg(test)]` modules.
pub fn read(root: &Path) -> Result<Modules> {
    let mut modules = Modules::new();
    let folder = root.parent().context("a crate's root is a file")?;
    add_module(&mut modules, Segments::new(), root, folder, &parse(root)?)?;
    Ok(modules)
}

fn parse(file: &Path) -> Result<Vec<Item>> {
    let source = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(syn::parse_file(&source).with_context(|| format!("cannot parse {}", file.display()))?.items)
}

/// Adds a module whose `items` stand in `file`, and its children, whose files lie in `folder`.
fn add_module(modules: &mut Modules, path: Segments, file: &Path, folder: &Path, items: &[Item]) -> Result<()> {
    let mut module = Module { file: file.to_owned(), ..Module::default() };
    for item in items {
        let Item::Mod(child) = item else {
            module.items.extend(name_of(item).map(ToString::to_string));
            module.visit_item(item);
            continue;
        };
        if is_for_tests(child) {
            continue;
        }
        let name = child.ident.to_string();
        let child_folder = folder.join(&name);
        let child_path = [&path[..], &[name]].concat();
        if let Some((_, items)) = &child.content {
            add_module(modules, child_path, file, &child_folder, items)?;
        } else if let Some(relative) = path_attribute(child) {
            let child_file = file.with_file_name(relative);
            let child_folder = child_file.parent().unwrap_or(folder);
            add_module(modules, child_path, &child_file, child_folder, &parse(&child_file)?)?;
        } else {
            let beside = child_folder.with_extension("rs");
            let child_file = if beside.exists() { beside } else { child_folder.join("mod.rs") };
            add_module(modules, child_path, &child_file, &child_folder, &parse(&child_file)?)?;
        }
    }
    modules.insert(path, module);
    Ok(())
}

/// The file that `#[path = "…"]` names.
fn path_attribute(module: &ItemMod) -> Option<String> {
    let attribute = module.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(file), .. }) => Some(file.value()),
        _ => None,
    }
}

fn is_for_tests(module: &ItemMod) -> bool {
    let mut lists = module.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn name_of(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_reexport: bool) {
        let extended = |segment: &syn::Ident| match segment == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[segment.to_string()]].concat(),
        };
        let (path, rename) = match tree {
            UseTree::Path(step) => return self.add_use(&extended(&step.ident), &step.tree, is_reexport),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix, tree, is_reexport));
            }
            UseTree::Glob(_) => return self.globs.push(prefix.to_vec()),
            UseTree::Name(leaf) => (extended(&leaf.ident), None),
            UseTree::Rename(leaf) => (extended(&leaf.ident), Some(leaf.rename.to_string())),
        };
        if !is_reexport {
            self.mentions.push(path.clone());
        }
        self.aliases.extend(rename.or_else(|| path.last().cloned()).map(|name| (name, path)));
    }

    /// A macro's arguments have no syntax tree, so any run of `a::b::c` in them counts as a path.
    fn add_paths_among(&mut self, tokens: TokenStream) {
        let mut punctuation = String::new();
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(name) => match (punctuation.as_str(), self.mentions.last_mut()) {
                    ("::", Some(path)) => path.push(name.to_string()),
                    (".", _) => {}
                    _ => self.mentions.push(vec![name.to_string()]),
                },
                TokenTree::Group(group) => self.add_paths_among(group.stream()),
                TokenTree::Literal(_) => {}
            }
            punctuation.clear();
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.add_paths_among(tokens.clone());
    }
}
