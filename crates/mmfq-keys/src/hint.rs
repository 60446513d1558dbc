//! What to suggest for a name that does not exist.

/// "did you mean …?" if one of the candidates is close to `word`, or else a list of them all.
pub fn hint<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> String {
    let candidates: Vec<T> = candidates.into_iter().collect();
    let candidates: Vec<&str> = candidates.iter().map(T::as_ref).collect();
    match nearest(word, &candidates) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("choose from {}", candidates.join(", ")),
    }
}

/// The candidate that is most like `word`, among those that a slip could have turned into it.
pub(crate) fn nearest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        strsim::normalized_damerau_levenshtein(&word, candidate)
            + 1.5 * strsim::jaro_winkler(last_part(&word), last_part(candidate))
    };
    let close = candidates.iter().filter(|candidate| is_close(last_part(&word), last_part(&candidate.to_lowercase())));
    close.copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// A shared section would make any two of its keys look alike, so only the names after it are compared.
fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or_default()
}

/// Whether two names differ by a few letters, or by words such as a unit that only one of them has.
fn is_close(name: &str, candidate: &str) -> bool {
    let has_words_of = |long: &str, short: &str| {
        short.split(['_', '-', ' ']).all(|word| long.split(['_', '-', ' ']).any(|other| other == word))
    };
    strsim::damerau_levenshtein(name, candidate) <= (name.len() / 4).max(1)
        || has_words_of(candidate, name)
        || has_words_of(name, candidate)
}
