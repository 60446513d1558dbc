//! Records one held-out episode as an HTML page that plays it back, offline.

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, PreEscaped, html};
use mmfq_env::Watch;
use mmfq_env::{Episode, Policy, Scenario, World, invalid};
use mmfq_study::Error;
use serde_json::json;

use mmfq_study::store::{Worth, create_folder, replace};

/// Ten times an episode at the paper's size, and about 45 MB for two policies.
const MAX_CELLS: usize = 2_000_000;
const SIGNATURE: &str = "<!DOCTYPE html><!-- mmfq replay -->";
/// A byte holds throughputs up to this.
const TOP_THROUGHPUT: f32 = 2.0;

/// The flights, which all policies share: little-endian arrays, slot after slot.
#[derive(Default)]
struct Flights {
    /// For each pair, the x and y of its transmitter and receiver, as 16-bit shares of the area.
    pairs: Vec<u8>,
    /// The x and y of each jammer and then each listener, as floats.
    others: Vec<u8>,
}

/// What one policy did, slot after slot.
#[derive(Default)]
struct Play {
    /// For each pair: a 16-bit channel whose top bit marks a failure, then throughput and risk as bytes.
    pairs: Vec<u8>,
    /// For each channel, the share of the slot that it was jammed for, as a byte.
    jamming: Vec<u8>,
}

impl Flights {
    fn record(&mut self, world: &World) {
        let (scene, area) = (world.scene(), world.scenario().area);
        for (tx, rx) in scene.tx.iter().zip(scene.rx.iter()) {
            for (at_m, side_m) in [tx.x, tx.y, rx.x, rx.y].into_iter().zip([area.width_m, area.depth_m].repeat(2)) {
                self.pairs.extend(((f64::from(at_m) / side_m * 65535.0).round() as u16).to_le_bytes());
            }
        }
        for at in scene
            .jammers
            .iter()
            .map(|jammer| jammer.position)
            .chain(scene.listeners.iter().map(|listener| listener.position))
        {
            self.others.extend([at.x.to_le_bytes(), at.y.to_le_bytes()].as_flattened());
        }
    }
}

impl Play {
    fn record(&mut self, world: &World) {
        let (scene, outcome, byte) = (world.scene(), world.outcome(), |share: f32| (share * 255.0).round() as u8);
        for (pair, &channel) in scene.channel.iter().enumerate() {
            self.pairs.extend((channel as u16 | u16::from(outcome.success[pair] == 0.0) << 15).to_le_bytes());
            self.pairs.extend([byte(outcome.throughput[pair] / TOP_THROUGHPUT), byte(outcome.risk[pair])]);
        }
        self.jamming.extend(
            (0..scene.n_channels).map(|channel| byte(scene.jammers.iter().map(|jammer| jammer.share[channel]).sum())),
        );
    }
}

/// Plays held-out episode `episode` with each named policy, on the same flights, and writes the page to `out`.
///
/// # Errors
///
/// If the episode has over 2 million slots of pairs, of channels, or of jammers and listeners, `out` is a file that is not a replay, a policy fails,
/// or the watch stops the job.
pub fn write(
    policies: Vec<(String, Box<dyn Policy>)>,
    scenario: &Scenario,
    seed: u64,
    episode: u64,
    out: &Path,
    watch: &dyn Watch,
) -> Result<(), Error> {
    let (n_pairs, n_channels, n_slots) = (scenario.swarm.pairs, scenario.spectrum.channels, scenario.episode.slots);
    let most_slots = MAX_CELLS / n_pairs.max(n_channels).max(scenario.jammers.count + scenario.listeners.len());
    if n_slots > most_slots {
        return Err(invalid(
            "episode.slots",
            format!("is {n_slots}, more than a browser can replay at this size; set it to {most_slots} or less"),
        )
        .into());
    }
    policies.iter().try_for_each(|(_, policy)| scenario.footprint(policy.needs()).check("the policy"))?;
    let mut start = [0; SIGNATURE.len()];
    if std::fs::File::open(out)
        .is_ok_and(|mut file| file.read(&mut start).is_ok_and(|read| read > 0 && start != SIGNATURE.as_bytes()))
    {
        return Err(Error::folder(out, "exists and is not a replay; move it, or choose another name"));
    }
    watch.begin("recording", (policies.len() * n_slots) as u64, 0);
    let (mut world, mut flights, mut plays) = (World::new(scenario), Flights::default(), Vec::new());
    for (name, mut policy) in policies {
        let mut play = Play::default();
        let tally = world.play_watched(&mut *policy, seed, Episode::evaluation(episode), watch, |_, world| {
            if plays.is_empty() {
                flights.record(world);
            }
            play.record(world);
            Ok(())
        })?;
        let name = if policy.needs().true_state { format!("{name} (central)") } else { name };
        let name = if policy.learns_while_scored() { format!("{name} (learning)") } else { name };
        plays.push((name, tally.means(), play));
    }
    let sizes = json!({
        "pairs": n_pairs, "channels": n_channels, "slots": n_slots, "slotS": scenario.episode.slot_s,
        "jammers": scenario.jammers.count, "listeners": scenario.listeners.len(),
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
                    @for (name, metrics, play) in &plays {
                        section data-pairs=(encoded(&play.pairs)) data-jamming=(encoded(&play.jamming)) {
                            h2 { (name) small { (format!(" reward {:.3}, throughput {:.3}, risk {:.3}", metrics.reward, metrics.throughput, metrics.risk)) } }
                            canvas.map role="img" aria-label="Map of pairs, jammers and listeners" {}
                            p.status {}
                            canvas.waterfall role="img" aria-label="Use and jamming of each channel over time" {}
                            canvas.chart role="img" aria-label="Throughput and risk over time" {}
                        }
                    }
                }
                p.small { (n_pairs) " pairs on " (n_channels) " channels; held-out episode " (episode) " of seed " (seed) ". Click a pair to follow it, and a chart to go to that time." }
                script { (PreEscaped(include_str!("viewer.js"))) }
            }
        }
    };
    out.parent().map_or(Ok(()), create_folder)?;
    replace(out, page.into_string(), Worth::Derived)
}
