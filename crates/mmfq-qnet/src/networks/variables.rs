//! A network's named variables, seen from outside as one flat vector.

use std::sync::{Mutex, MutexGuard};

use candle_core::{CpuStorage, CustomOp1, DType, Device, Layout, Result, Shape, Tensor, Var};
use candle_nn::init::NormalOrUniform;
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};
use mmfq_env::{RngExt, Stream, WeightPart};

/// The variables, in the order that a network asked for them.
pub struct Variables(Vec<(String, Var)>);

#[allow(clippy::missing_errors_doc, reason = "the rest fail only if candle does")]
impl Variables {
    /// Builds a network twice on the same storage: one that autograd follows, and one that it does not, for acting.
    /// First values come from `rng`, since candle's own generator cannot be seeded.
    ///
    /// # Errors
    ///
    /// If `make` fails, or asks for no variables.
    pub fn build<T>(rng: &mut Stream, make: impl Fn(VarBuilder) -> Result<T>) -> Result<(Self, T, T)> {
        let drawn = Mutex::new(Drawn { variables: Vec::new(), rng });
        let builder = |is_tracked: bool| {
            VarBuilder::from_backend(Box::new(Backend { drawn: &drawn, is_tracked }), DType::F32, Device::Cpu)
        };
        let (tracked, untracked) = (make(builder(true))?, make(builder(false))?);
        let variables = std::mem::take(&mut lock(&drawn).variables);
        if variables.is_empty() {
            candle_core::bail!("the network has no variables; take its weights from the `VarBuilder`");
        }
        Ok((Self(variables), tracked, untracked))
    }

    /// Where each lies in the flat vector.
    pub fn parts(&self) -> Vec<WeightPart> {
        let mut end = 0;
        let part = |(name, variable): &(String, Var)| {
            end += variable.elem_count();
            WeightPart { name: name.clone(), offset: end - variable.elem_count(), shape: variable.dims().to_vec() }
        };
        self.0.iter().map(part).collect()
    }

    /// The flat vector.
    pub fn values(&self) -> Result<Vec<f32>> {
        let values = self.0.iter().map(|(_, variable)| variable.flatten_all()?.to_vec1());
        Ok(values.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Overwrites every variable.
    pub fn load(&self, mut values: &[f32]) -> Result<()> {
        for (_, variable) in &self.0 {
            let (own, rest) = values.split_at(variable.elem_count());
            variable.set(&Tensor::from_slice(own, variable.shape(), variable.device())?)?;
            values = rest;
        }
        Ok(())
    }

    /// Adds the gradient of every variable that the loss depends on.
    pub fn add_gradients(&self, loss: &Tensor, mut flat: &mut [f32]) -> Result<()> {
        let gradients = loss.backward()?;
        for (_, variable) in &self.0 {
            let (own, rest) = flat.split_at_mut(variable.elem_count());
            if let Some(gradient) = gradients.get(variable) {
                own.iter_mut().zip(gradient.flatten_all()?.to_vec1::<f32>()?).for_each(|(sum, more)| *sum += more);
            }
            flat = rest;
        }
        Ok(())
    }

    /// [`Self::add_gradients`] for a loss whose derivative at a network's `outputs` is known. Autograd takes it from
    /// there.
    pub fn add_gradients_from(&self, outputs: &Tensor, of_outputs: Vec<f32>, flat: &mut [f32]) -> Result<()> {
        let of_outputs = Tensor::from_vec(of_outputs, outputs.shape(), outputs.device())?;
        self.add_gradients(&outputs.apply_op1(KnownGradient(of_outputs))?, flat)
    }
}

/// Stands in for a loss, and hands its derivative to the backward pass.
struct KnownGradient(Tensor);

impl CustomOp1 for KnownGradient {
    fn name(&self) -> &'static str {
        "known-gradient"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(vec![0.0]), ().into()))
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, _: &Tensor) -> Result<Option<Tensor>> {
        Ok(Some(self.0.clone()))
    }
}

struct Drawn<'a> {
    variables: Vec<(String, Var)>,
    rng: &'a mut Stream,
}

fn lock<'a, 'b>(drawn: &'a Mutex<Drawn<'b>>) -> MutexGuard<'a, Drawn<'b>> {
    drawn.lock().expect("nothing panics while it holds the lock")
}

/// Hands out variables by name, and draws each when it is first asked for.
struct Backend<'a, 'b> {
    drawn: &'a Mutex<Drawn<'b>>,
    is_tracked: bool,
}

impl SimpleBackend for Backend<'_, '_> {
    fn get(&self, shape: Shape, name: &str, init: Init, dtype: DType, device: &Device) -> Result<Tensor> {
        if !self.contains_tensor(name) {
            let mut drawn = lock(self.drawn);
            let values = (0..shape.elem_count()).map(|_| draw(init, &shape, drawn.rng) as f32).collect();
            drawn.variables.push((name.to_owned(), Var::from_vec(values, &shape, device)?));
        }
        let variable = self.get_unchecked(name, dtype, device)?;
        if *variable.shape() != shape {
            candle_core::bail!("two variables of different shapes are named `{name}`; give each layer its own prefix");
        }
        Ok(variable)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        let drawn = lock(self.drawn);
        match drawn.variables.iter().find(|(known, _)| known == name) {
            // Both share the variable's storage.
            Some((_, variable)) if self.is_tracked => Ok(variable.as_tensor().clone()),
            Some((_, variable)) => Ok(variable.as_detached_tensor()),
            None => candle_core::bail!("there is no variable `{name}` yet; ask for it with its shape"),
        }
    }

    fn contains_tensor(&self, name: &str) -> bool {
        lock(self.drawn).variables.iter().any(|(known, _)| known == name)
    }
}

/// One first value, by the law that `init` names.
fn draw(init: Init, shape: &Shape, rng: &mut Stream) -> f64 {
    match init {
        Init::Const(value) => value,
        Init::Uniform { lo, up } => lo + (up - lo) * rng.random::<f64>(),
        Init::Randn { mean, stdev } => mean + stdev * rng.sample::<f64, _>(rand_distr::StandardNormal),
        Init::Kaiming { dist, fan, non_linearity } => {
            let stdev = non_linearity.gain() / (fan.for_shape(shape) as f64).sqrt();
            let bound = 3f64.sqrt() * stdev;
            match dist {
                NormalOrUniform::Normal => draw(Init::Randn { mean: 0.0, stdev }, shape, rng),
                NormalOrUniform::Uniform => draw(Init::Uniform { lo: -bound, up: bound }, shape, rng),
            }
        }
    }
}
