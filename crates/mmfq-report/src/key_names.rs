//! A key's name as an axis shows it, with its unit.

/// The endings by which keys give their units, the longer before any that ends it.
const UNITS: [(&str, &str); 15] = [
    ("_bit_s_hz", "bit/s/Hz"),
    ("_packets_s", "packets/s"),
    ("_per_db", "per dB"),
    ("_m_s", "m/s"),
    ("_dbm", "dBm"),
    ("_db", "dB"),
    ("_hz", "Hz"),
    ("_rad", "rad"),
    ("_slots", "slots"),
    ("_channels", "channels"),
    ("_packets", "packets"),
    ("_bits", "bits"),
    ("_m", "m"),
    ("_s", "s"),
    ("_w", "W"),
];

/// `jammers.speed_m_s` is "Jammer speed (m/s)", and `swarm.pairs` "Number of pairs".
pub(crate) fn in_words(key: &str) -> String {
    let (stem, unit) = UNITS
        .iter()
        .find_map(|(ending, unit)| Some((key.strip_suffix(ending)?, format!(" ({unit})"))))
        .unwrap_or((key, String::new()));
    let (sections, name) = stem.rsplit_once('.').unwrap_or(("", stem));
    let owner = |section| match section {
        "jammers" => Some("jammer"),
        "listeners" => Some("listener"),
        "incumbents" => Some("incumbent"),
        "groups" => Some("group"),
        "adapt" => Some("adaptation's"),
        "pretrain" => Some("pre-training's"),
        // These say only where a key is filed, if its name says enough.
        "train" | "options" | "spectrum" | "" => None,
        _ if name.contains('_') && section.parse::<usize>().is_err() => None,
        _ => Some(section),
    };
    let words = match (sections, name) {
        ("jammers", "count") => "number of jammers".to_owned(),
        ("swarm", "pairs") | ("spectrum", "channels") | ("train", "episodes") => format!("number of {name}"),
        _ => sections.split('.').filter_map(owner).chain([name]).collect::<Vec<_>>().join(" ").replace('_', " "),
    };
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(unit.chars()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_read_as_words_with_units() {
        for (key, want) in [
            ("swarm.pairs", "Number of pairs"),
            ("jammers.speed_m_s", "Jammer speed (m/s)"),
            ("listeners.0.noise_dbm", "Listener 0 noise (dBm)"),
            ("risk.midpoint_db", "Risk midpoint (dB)"),
            ("risk.covertness_weight", "Covertness weight"),
            ("pretrain.train.learning_rate", "Pre-training's learning rate"),
        ] {
            assert_eq!(super::in_words(key), want);
        }
    }
}
