//! The page that plays a recorded episode back.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use mmfq_env::keys::Layers;
use mmfq_env::{Metrics, Scenario};
use serde_json::json;

use super::recording::{Flights, Play};

/// How every such page begins, which tells it from a file that must not be overwritten.
pub(super) const SIGNATURE: &str = "<!DOCTYPE html><!-- mmfq replay -->";

/// They run as one script, so each may use what the others declare.
const SCRIPTS: [&str; 10] = [
    include_str!("scripts/recording.js"),
    include_str!("scripts/painting.js"),
    include_str!("scripts/map.js"),
    include_str!("scripts/waterfall.js"),
    include_str!("scripts/charts.js"),
    include_str!("scripts/legend.js"),
    include_str!("scripts/panel.js"),
    include_str!("scripts/still.js"),
    include_str!("scripts/moment.js"),
    include_str!("scripts/controls.js"),
];

/// The episode that is replayed.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The game.
    pub scenario: &'a Scenario,
    /// What the user gave for it, by which the page names it.
    pub given: &'a Layers,
    /// Picks the episodes.
    pub seed: u64,
    /// Which of the held-out episodes.
    pub episode: u64,
}

/// `plays` holds each policy's name, its metrics and what it did.
pub(super) fn page(subject: Subject, flights: &Flights, plays: &[(String, Metrics, Play)]) -> String {
    let Subject { scenario, given, seed, episode } = subject;
    let n_pairs = scenario.swarm.pairs;
    let n_channels = scenario.spectrum.channels;
    let sizes = json!({
        "pairs": n_pairs, "channels": n_channels, "slots": scenario.episode.slots, "slotS": scenario.episode.slot_s,
        "jammers": scenario.jammers.count, "listeners": scenario.listeners.len(),
        "incumbents": scenario.incumbents.len(), "levelsDb": scenario.swarm.power_levels_db,
        "canIdle": scenario.can_idle(), "widthM": scenario.area.width_m, "depthM": scenario.area.depth_m,
        "openingChannels": flights.opening_channels,
    });
    let title = plays.iter().map(|play| play.0.as_str()).collect::<Vec<_>>().join(" against ");
    let page = html! {
        (DOCTYPE) (PreEscaped(&SIGNATURE[DOCTYPE.0.len()..]))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("viewer.css"))) }
            }
            body data-sizes=(sizes) data-east=(packed(&flights.east_m)) data-north=(packed(&flights.north_m))
                data-others=(encoded(&flights.others)) {
                (PreEscaped(include_str!("controls.html")))
                h1 {
                    "Scenario " (name_of(given)) ": " (n_pairs) " pairs on " (n_channels) " channels, held-out episode "
                    (episode) " of seed " (seed)
                }
                main.alone[plays.len() == 1] { @for (name, metrics, play) in plays { (section(name, metrics, play)) } }
                p.small.legend {}
                p.small.terms { (terms(scenario)) }
                script { (PreEscaped(format!("'use strict';\n{}", SCRIPTS.concat()))) }
            }
        }
    };
    page.into_string()
}

fn section(name: &str, metrics: &Metrics, play: &Play) -> Markup {
    let Metrics { reward, throughput, risk, .. } = metrics;
    html! {
        section data-channels=(encoded(&play.channels)) data-causes=(encoded(&play.causes))
            data-reward=(packed(&play.reward)) data-throughput=(packed(&play.throughput)) data-risk=(packed(&play.risk))
            data-jamming=(encoded(&play.jamming)) data-occupied=(encoded(&play.occupied))
            data-levels=(encoded(&play.levels)) data-queues=(encoded(&play.queues)) {
            h2 { (name) small { (format!(" mean reward {reward:.3}, throughput {throughput:.3}, risk {risk:.3}")) } }
            (PreEscaped(include_str!("panel.html")))
        }
    }
}

/// The preset or the file's name, with the changes to it.
fn name_of(given: &Layers) -> String {
    let first = given.entries().first().filter(|entry| entry.origin.is_file);
    let file = first.and_then(|entry| std::path::Path::new(&entry.origin.name).file_name());
    let preset = given.get("base").and_then(|base| base.as_str()).unwrap_or("open-air");
    let name = file.map_or(preset.into(), |file| file.to_string_lossy());
    let changes = given.entries().iter().filter(|entry| !entry.origin.is_file);
    let changes: Vec<_> = changes.map(|entry| format!("{} = {}", entry.key, entry.value)).collect();
    if changes.is_empty() { format!("“{name}”") } else { format!("“{name}” with {}", changes.join(", ")) }
}

/// What the charted quantities are in this scenario.
fn terms(scenario: &Scenario) -> Markup {
    let costs = [scenario.reward.switch_cost, scenario.reward.energy_cost, scenario.reward.drop_cost];
    let has_costs = costs.iter().any(Option::is_some) || !scenario.incumbents.is_empty();
    let has_own_weights = scenario.swarm.groups.iter().any(|group| group.covertness_weight.is_some());
    html! {
        b { "Throughput" } " is a pair's rate over its rate alone at full power and mean gain. "
        b { "Risk" } ", from 0 to 1, rises with how well a listener hears the pair. "
        b { "Reward" } " is throughput − "
        @if has_own_weights { "the pair's λ" } @else { (scenario.risk.covertness_weight) }
        " × risk" @if has_costs { ", less costs" } ". "
        "Click a pair to follow it, and a chart to go to that time. Space plays."
    }
}

fn encoded(bytes: &[u8]) -> PreEscaped<String> {
    PreEscaped(BASE64_STANDARD.encode(bytes))
}

/// The least value, the greatest, and then each as a 16-bit share of the way between them.
fn packed(values: &[f32]) -> PreEscaped<String> {
    let low = values.iter().copied().fold(f32::MAX, f32::min);
    let high = values.iter().copied().fold(f32::MIN, f32::max);
    let share = |value: &f32| (((value - low) / (high - low) * 65535.0).round() as u16).to_le_bytes();
    PreEscaped(format!("{low} {high} {}", encoded(&values.iter().flat_map(share).collect::<Vec<_>>()).0))
}
