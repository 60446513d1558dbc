//! The usual check of meta-learning: regress a sine of unknown amplitude and phase from five points.

use std::f32::consts::PI;

use mmfq_env::{Episode, PolicyError, Purpose, RngExt, Stream, stream};
use mmfq_meta::{Data, MetaLoop, MetaSettings, Method, Task};
use mmfq_qnet::Adam;

/// Two hidden layers of this many units.
const H: usize = 40;
/// Where the second layer's weights, its biases and the output's weights start; the first layer's come before.
const W2: usize = 2 * H;
const B2: usize = W2 + H * H;
const W3: usize = B2 + H;

/// The mean squared error on some points; adds its gradient to `gradient`.
fn loss(weights: &[f32], points: &[(f32, f32)], gradient: &mut [f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mut total = 0.0;
    for &(x, y) in points {
        let first: [f32; H] = std::array::from_fn(|i| (weights[i] * x + weights[H + i]).max(0.0));
        let second: [f32; H] =
            std::array::from_fn(|j| (dot(&weights[W2 + j * H..], &first) + weights[B2 + j]).max(0.0));
        let error = dot(&weights[W3..], &second) + weights[W3 + H] - y;
        let output_gradient = 2.0 * error / points.len() as f32;
        let mut hidden_gradient = [0.0; H];
        gradient[W3 + H] += output_gradient;
        for j in (0..H).filter(|&j| second[j] > 0.0) {
            let unit_gradient = output_gradient * weights[W3 + j];
            gradient[W3 + j] += output_gradient * second[j];
            gradient[B2 + j] += unit_gradient;
            for i in 0..H {
                gradient[W2 + j * H + i] += unit_gradient * first[i];
                hidden_gradient[i] += unit_gradient * weights[W2 + j * H + i];
            }
        }
        for i in (0..H).filter(|&i| first[i] > 0.0) {
            gradient[i] += hidden_gradient[i] * x;
            gradient[H + i] += hidden_gradient[i];
        }
        total += error * error / points.len() as f32;
    }
    total
}

struct Sine {
    support: Vec<(f32, f32)>,
    query: Vec<(f32, f32)>,
}

impl Sine {
    fn draw(rng: &mut Stream, n_query: usize) -> Self {
        let (amplitude, phase) = (rng.random_range(0.1..5.0f32), rng.random_range(0.0..PI));
        let mut points = |n: usize| {
            (0..n).map(|_| rng.random_range(-5.0..5.0f32)).map(|x| (x, amplitude * (x + phase).sin())).collect()
        };
        Self { support: points(5), query: points(n_query) }
    }
}

impl Task for Sine {
    fn gradient(&mut self, data: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError> {
        gradient.fill(0.0);
        loss(weights, if data == Data::Support { &self.support } else { &self.query }, gradient);
        Ok(true)
    }
}

/// Each method sees the same number of tasks, and is judged after the same adaptation on the same new ones.
fn error_after_adaptation(method: Method) -> f32 {
    let settings =
        MetaSettings { method, inner_steps: 21, inner_rate: 0.003, outer_rate: 0.004, ..MetaSettings::default() };
    let rng = &mut stream(0, Purpose::Task, Episode::training(0));
    let mut meta_loop =
        MetaLoop::new((0..=W3 + H).map(|at| rng.random_range(-1.0..1.0) * if at < W2 { 1.0 } else { 0.16 }).collect());
    for _ in 0..25_000 {
        meta_loop.step(&settings, &mut [Sine::draw(rng, 10), Sine::draw(rng, 10), Sine::draw(rng, 10)]).unwrap();
    }
    let rng = &mut stream(0, Purpose::Task, Episode::evaluation(0));
    let adapt = |_| {
        let mut task = Sine::draw(rng, 50);
        let mut weights = meta_loop.start().to_vec();
        let mut adam = Adam::default();
        let mut gradient = weights.clone();
        for _ in 0..10 {
            task.gradient(Data::Support, &weights, &mut gradient).unwrap();
            adam.step(&mut weights, &gradient, 0.003, 0.0);
        }
        loss(&weights, &task.query, &mut gradient) / 300.0
    };
    (0..300).map(adapt).sum()
}

#[test]
fn maml_and_reptile_end_well_under_joint_pre_training() {
    let [maml, reptile, joint] = [Method::FirstOrderMaml, Method::Reptile, Method::Joint].map(error_after_adaptation);
    println!("first-order MAML {maml}, Reptile {reptile}, joint {joint}");
    assert!(maml < 0.7 * joint && reptile < 0.7 * joint);
}
