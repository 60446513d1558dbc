//! The page that plays a recorded episode back.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, PreEscaped, html};
use mmfq_env::{Metrics, Scenario};
use serde_json::json;

use super::recording::{Flights, Play, TOP_THROUGHPUT};

/// How every such page begins, which tells it from a file that must not be overwritten.
pub(super) const SIGNATURE: &str = "<!DOCTYPE html><!-- mmfq replay -->";

/// `plays` holds each policy's name, its metrics and what it did.
pub(super) fn page(
    scenario: &Scenario,
    seed: u64,
    episode: u64,
    flights: &Flights,
    plays: &[(String, Metrics, Play)],
) -> String {
    let n_pairs = scenario.swarm.pairs;
    let n_channels = scenario.spectrum.channels;
    let sizes = json!({
        "pairs": n_pairs, "channels": n_channels, "slots": scenario.episode.slots, "slotS": scenario.episode.slot_s,
        "jammers": scenario.jammers.count, "listeners": scenario.listeners.len(),
        "incumbents": scenario.incumbents.len(), "levelsDb": scenario.swarm.power_levels_db,
        "canIdle": scenario.can_idle(),
        "widthM": scenario.area.width_m, "depthM": scenario.area.depth_m, "topThroughput": TOP_THROUGHPUT,
    });
    let title = plays.iter().map(|play| play.0.as_str()).collect::<Vec<_>>().join(" against ");
    let encoded = |bytes: &[u8]| PreEscaped(BASE64_STANDARD.encode(bytes));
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
            body data-sizes=(sizes) data-pairs=(encoded(&flights.pairs)) data-others=(encoded(&flights.others)) {
                (PreEscaped(include_str!("controls.html")))
                main {
                    @for (name, metrics, play) in plays {
                        section data-pairs=(encoded(&play.pairs)) data-jamming=(encoded(&play.jamming))
                            data-occupied=(encoded(&play.occupied)) data-levels=(encoded(&play.levels))
                            data-queues=(encoded(&play.queues)) {
                            h2 { (name) small { (headline(metrics)) } }
                            canvas.map role="img" aria-label="Map of pairs, jammers and listeners" {}
                            p.status {}
                            canvas.waterfall role="img" aria-label="Use and jamming of each channel over time" {}
                            canvas.chart role="img" aria-label="Throughput and risk over time" {}
                        }
                    }
                }
                p.small {
                    (n_pairs) " pairs on " (n_channels) " channels; held-out episode " (episode) " of seed " (seed)
                    ". Click a pair to follow it, and a chart to go to that time."
                }
                script { (PreEscaped(include_str!("viewer.js"))) }
            }
        }
    };
    page.into_string()
}

fn headline(Metrics { reward, throughput, risk, .. }: &Metrics) -> String {
    format!(" reward {reward:.3}, throughput {throughput:.3}, risk {risk:.3}")
}
