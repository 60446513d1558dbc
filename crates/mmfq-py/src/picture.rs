//! A world seen from above, as RGB pixels.

use mmfq_env::World;

const LONG_SIDE: f64 = 640.0;
const WARM: [u8; 3] = [213, 94, 0];
const LICENSED: [u8; 3] = [204, 121, 167];
const IDLE: [u8; 3] = [190; 3];

pub struct Picture {
    pub pixels: Vec<u8>,
    pub width: usize,
    pub height: usize,
    per_m: f32,
}

impl Picture {
    /// Pairs run from purple to green with their channel, and are grey while idle. Failed links and jammers are orange,
    /// incumbents pink, and listeners black.
    pub fn of(world: &World) -> Self {
        let (scene, area) = (world.scene(), world.scenario().area);
        let per_m = LONG_SIDE / area.width_m.max(area.depth_m);
        let [width, height] = [area.width_m, area.depth_m].map(|side_m| ((side_m * per_m).round() as usize).max(1));
        let mut picture = Self { pixels: vec![255; 3 * width * height], width, height, per_m: per_m as f32 };
        for (pair, (tx, rx)) in scene.tx.iter().zip(scene.rx.iter()).enumerate() {
            if scene.power_w[pair] == 0.0 {
                picture.disc(tx.x, tx.y, 3, IDLE);
                continue;
            }
            let place = scene.channel[pair] as f32 / scene.n_channels as f32;
            let colour = [(68.0, 94.0), (1.0, 201.0), (120.0, 98.0)]
                .map(|(low, high): (f32, f32)| (low + (high - low) * place) as u8);
            let steps = ((rx - tx).norm() * picture.per_m).ceil().max(1.0);
            for at in (0..=steps as usize).map(|step| tx + (rx - tx) * (step as f32 / steps)) {
                picture.disc(at.x, at.y, 0, if world.outcome().success[pair] > 0.0 { colour } else { WARM });
            }
            picture.disc(tx.x, tx.y, 3, colour);
        }
        for (senders, colour) in [(world.jammers(), WARM), (world.incumbents(), LICENSED)] {
            senders.iter().for_each(|sender| picture.disc(sender.position.x, sender.position.y, 7, colour));
        }
        scene.listeners.iter().for_each(|listener| picture.disc(listener.position.x, listener.position.y, 6, [0; 3]));
        picture
    }

    fn disc(&mut self, east_m: f32, north_m: f32, radius: i64, colour: [u8; 3]) {
        let (column, row) = ((east_m * self.per_m) as i64, self.height as i64 - 1 - (north_m * self.per_m) as i64);
        for y in (row - radius).max(0)..(row + radius + 1).min(self.height as i64) {
            for x in (column - radius).max(0)..(column + radius + 1).min(self.width as i64) {
                if (x - column).pow(2) + (y - row).pow(2) <= radius * (radius + 1) {
                    self.pixels[3 * (y as usize * self.width + x as usize)..][..3].copy_from_slice(&colour);
                }
            }
        }
    }
}
