//! Settings as a TOML file in which some keys are only comments.

use std::fmt::Write;

use toml::{Table, Value};

use crate::table::join;

/// TOML with a header for each section. The keys that `is_comment` picks are shown, but do not load.
pub fn to_toml(table: &Table, is_comment: &dyn Fn(&str) -> bool) -> String {
    let mut text = String::new();
    write_section(&mut text, table, "", "", is_comment);
    text.trim_start().to_owned()
}

/// `header` is the section as TOML names it, and `key` the same with the numbers of any list's entries.
fn write_section(text: &mut String, table: &Table, header: &str, key: &str, is_comment: &dyn Fn(&str) -> bool) {
    // TOML wants a section's own values before the header of any section within it.
    let (sections, values): (Vec<_>, Vec<_>) = table.iter().partition(|(_, value)| is_section(value));
    for (name, value) in values {
        let mark = if is_comment(&join(key, name)) { "# " } else { "" };
        for line in format!("{} = {value}", quoted(name)).lines() {
            let _ = writeln!(text, "{mark}{line}");
        }
    }
    for (name, value) in sections {
        let (header, key) = (join(header, &quoted(name)), join(key, name));
        if let Value::Table(inner) = value {
            let _ = writeln!(text, "\n[{header}]");
            write_section(text, inner, &header, &key, is_comment);
        }
        for (at, inner) in value.as_array().into_iter().flatten().filter_map(Value::as_table).enumerate() {
            let _ = writeln!(text, "\n[[{header}]]");
            write_section(text, inner, &header, &format!("{key}.{at}"), is_comment);
        }
    }
}

fn is_section(value: &Value) -> bool {
    value.is_table() || value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(Value::is_table))
}

/// The options of a user's own policy may have any names.
fn quoted(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_bare { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}
