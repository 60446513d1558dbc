//! Records one held-out episode as an HTML page that plays it back, offline.

mod page;
mod recording;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mmfq_env::{Episode, Policy, Watch, World, invalid};
use mmfq_study::Error;
use mmfq_study::store::{Worth, create_folder, replace};

pub use self::page::Subject;
use self::page::{SIGNATURE, page};
use self::recording::{Flights, Play};

/// Ten times an episode at the paper's size, and about 70 MB for two policies.
const MAX_CELLS: usize = 2_000_000;

/// Plays the episode with each named policy, on the same flights, and writes the page to `out`.
///
/// # Errors
///
/// If the episode has over 2 million slots of pairs, of channels, or of jammers and listeners, `out` names another
/// kind of file or one that is not a replay, a policy fails, or the watch stops the job.
pub fn write(
    policies: Vec<(String, Box<dyn Policy>)>,
    subject: Subject,
    out: &Path,
    watch: &dyn Watch,
) -> Result<(), Error> {
    let Subject { scenario, seed, episode, .. } = subject;
    if out.extension().is_some_and(|ending| !["html", "htm"].iter().any(|own| ending.eq_ignore_ascii_case(own))) {
        let mend = "end it in .html, and for a picture press “Save still” on the page";
        return Err(Error::folder(out, format!("is no name for a replay, which is a web page; {mend}")));
    }
    let n_slots = scenario.episode.slots;
    let n_others = scenario.jammers.count + scenario.incumbents.len() + scenario.listeners.len();
    let most_slots = MAX_CELLS / scenario.swarm.pairs.max(scenario.spectrum.channels).max(n_others);
    if n_slots > most_slots {
        let problem =
            format!("is {n_slots}, more than a browser can replay at this size; set it to {most_slots} or less");
        return Err(invalid("episode.slots", problem).into());
    }
    policies.iter().try_for_each(|(_, policy)| scenario.footprint(policy.needs()).check("the policy"))?;
    if is_another_file(out) {
        return Err(Error::folder(out, "exists and is not a replay; move it, or choose another name"));
    }
    watch.begin("recording", (policies.len() * n_slots) as u64, 0);
    let mut world = World::new(scenario);
    let opening_channels = world.reset(seed, Episode::evaluation(episode)).channels().to_vec();
    let mut flights = Flights { opening_channels, ..Flights::default() };
    let mut plays = Vec::new();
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
    out.parent().map_or(Ok(()), create_folder)?;
    replace(out, page(subject, &flights, &plays), Worth::Derived)
}

/// Whether a path holds a file that is neither empty nor a replay.
fn is_another_file(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    let n_read = File::open(path).and_then(|mut file| file.read(&mut start));
    n_read.is_ok_and(|n_read| n_read > 0 && start != SIGNATURE.as_bytes())
}
